// Package repocheck has only tests. They check the manual against the code, and
// the imports against the rules in docs/architecture.md.
package repocheck
