package pattern

import (
	"fmt"
	"regexp"
	"strings"
)

var leadingLookahead = regexp.MustCompile(`^((?:\(\?[ims]+\))*)\^?\(\?([=!])`)

// Search reports whether text holds a match of a regular expression.
//
// The syntax is Go's, with two additions. \Z means \z. And the expression may begin
// with lookaheads, which are tried at the start of the text: `(?=.*a)(?!.*b)`
// asks for a text that has an a and no b.
func Search(expression, text string) (bool, error) {
	expression = strings.ReplaceAll(expression, `\Z`, `\z`)
	head := leadingLookahead.FindStringSubmatch(expression)
	if head == nil {
		found, err := regexp.MatchString(expression, text)
		if err != nil {
			return false, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		return found, nil
	}
	flags, wanted, rest := head[1], head[2] == "=", expression[len(head[0]):]
	// The lookahead ends at the first parenthesis that completes a valid group.
	for i, char := range rest {
		if char != ')' {
			continue
		}
		if lookahead, err := regexp.Compile(flags + `\A(?:` + rest[:i+1]); err == nil {
			found, err := Search(flags+"^"+rest[i+1:], text)
			return found && lookahead.MatchString(text) == wanted, err
		}
	}
	return false, fmt.Errorf("%w: the lookahead in %q is not a regular expression", ErrInvalid, expression)
}
