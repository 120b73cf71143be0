package jsondoc

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// A Doc is a Value that can be edited. Each edit changes the Value and logs the
// RFC 6902 operation that does the same, so later reads see earlier edits and
// Patch applied to the original gives Raw.
//
// An edit that does not fit the document (a key in a string, an index past the
// end) is an error, after which all edits do nothing: check Err once at the end.
type Doc struct {
	root *Value
	log  []byte // the patch, less its closing bracket
	err  error
}

// Edit returns a Doc that edits root in place.
func Edit(root *Value) *Doc { return &Doc{root: root} }

// Reset makes d a Doc for root with no edits, keeping its memory. It
// invalidates what Patch returned.
func (d *Doc) Reset(root *Value) { *d = Doc{root: root, log: d.log[:0]} }

// Root returns the document as it stands.
func (d *Doc) Root() *Value { return d.root }

// Get reads a value as it stands; see Value.Get.
func (d *Doc) Get(path ...string) *Value { return d.root.Get(path...) }

// Raw returns the encoding of the document as it stands.
func (d *Doc) Raw() Raw { return d.root.Raw() }

// Err returns the *TypeError of the first edit that did not fit.
func (d *Doc) Err() error { return d.err }

// Changed reports whether any edit has changed the document.
func (d *Doc) Changed() bool { return len(d.log) > 0 }

// Patch returns the edits as a JSON Patch, or nil if there were none. It is
// good until the next edit.
func (d *Doc) Patch() []byte {
	if !d.Changed() {
		return nil
	}
	patch := append(d.log, ']') //nolint:gocritic // the log stays open for further edits
	d.log = patch[:len(d.log)]
	return patch
}

// Set puts value at path, under a key or in place of an array's item. Absent or
// null parents become objects. If an equal value is there, nothing happens.
func (d *Doc) Set(path Path, value Raw) {
	if d.err != nil {
		return
	}
	if len(path) == 0 {
		d.fail(path, "cannot be replaced whole")
		return
	}
	// Find the deepest value that is there; what is missing below it goes in as one value.
	parent, depth := d.root, 0
	for depth < len(path)-1 {
		next := parent.Get(path[depth])
		if !next.Present() {
			break
		}
		parent, depth = next, depth+1
	}
	for i := len(path) - 1; i > depth; i-- {
		value = append(append(append(AppendString([]byte{'{'}, path[i]), ':'), value...), '}')
	}
	d.setMember(parent, path[:depth+1], d.adopt(Indexed{Raw: value}))
}

func (d *Doc) setMember(parent *Value, path Path, member *Value) {
	step, above := path[len(path)-1], path[:len(path)-1]
	switch at := parent.find(step); {
	case member == nil:
		d.fail(path, "cannot be set to nothing")
	case at >= 0 && Equal(parent.members[at], member):
	case at >= 0:
		member.key = parent.members[at].key
		parent.members[at] = member
		d.record("replace", above, step, member)
	case parent.Kind() == KindObject:
		member.key = []byte(step)
		parent.members = append(parent.members, member)
		d.record("add", above, step, member)
	case parent.Kind() == KindArray:
		d.fail(above, fmt.Sprintf("is a list of %d, with no item %q", len(parent.members), step))
	default:
		d.fail(above, fmt.Sprintf("must be an object, not %s", parent.Kind()))
	}
}

// Insert puts item into the array at path, before the given index; the array's
// length means its end. An absent or null array is made, as Set would make it.
func (d *Doc) Insert(path Path, index int, item Raw) {
	d.InsertIndexed(path, index, Indexed{Raw: item})
}

// InsertIndexed is Insert for an item that has been scanned already.
func (d *Doc) InsertIndexed(path Path, index int, item Indexed) {
	list, member := d.root.Get(path...), d.adopt(item)
	switch {
	case d.err != nil:
	case member == nil:
		d.fail(path, "cannot be given nothing as an item")
	case list.Present() && list.kind != KindArray:
		d.fail(path, fmt.Sprintf("must be a list, not %s", list.kind))
	case index < 0 || index > len(list.Items()):
		d.fail(path, fmt.Sprintf("is a list of %d, with no place %d", len(list.Items()), index))
	case !list.Present():
		d.Set(path, slices.Concat(Raw("["), item.Raw, Raw("]")))
		if list = d.root.Get(path...); d.err == nil {
			list.members, list.opened = []*Value{member}, true
		}
	case index == len(list.members):
		list.members = append(list.members, member)
		d.record("add", path, "-", member)
	default:
		// A new slice, because callers may be ranging over Items.
		list.members = slices.Concat(list.members[:index], []*Value{member}, list.members[index:])
		d.record("add", path, strconv.Itoa(index), member)
	}
}

// Append puts item at the end of the array at path; see Insert.
func (d *Doc) Append(path Path, item Raw) { d.Insert(path, len(d.root.Get(path...).Items()), item) }

// Remove takes out the value at path. If there is none, nothing happens.
func (d *Doc) Remove(path Path) {
	if d.err != nil {
		return
	}
	if len(path) == 0 {
		d.fail(path, "cannot be removed")
		return
	}
	step, above := path[len(path)-1], path[:len(path)-1]
	parent := d.root.Get(above...)
	if parent.find(step) < 0 {
		return
	}
	gone := parent.Get(step)
	parent.members = slices.DeleteFunc(slices.Clone(parent.members), func(member *Value) bool {
		return member == gone || parent.kind == KindObject && string(member.key) == step
	})
	d.record("remove", above, step, nil)
}

// adopt returns a view of item, in the document's spare memory if it has any. It is nil if item is empty.
func (d *Doc) adopt(item Indexed) *Value {
	raw := bytes.TrimSpace(item.Raw)
	if len(raw) == 0 {
		return nil
	}
	value := Value{raw: raw, index: item.index, kind: kindByFirstByte[raw[0]]}
	if d.root == nil || d.root.source == nil || cap(d.root.source.values) == 0 {
		return new(value)
	}
	value.source = d.root.source // so that its members use the same memory
	spare := value.source.values[:1]
	spare[0], value.source.values = value, spare[1:]
	return &spare[0]
}

// record logs an operation on one member of the value at parent, and marks that
// value and those around it as edited.
func (d *Doc) record(op string, parent Path, step string, value *Value) {
	edited := d.root
	edited.raw = nil
	for _, key := range parent {
		edited = edited.Get(key)
		edited.raw = nil
	}

	separator := byte(',')
	if len(d.log) == 0 {
		separator = '['
	}
	log := append(append(append(d.log, separator), `{"op":"`...), op...)
	log = Path{step}.appendPointer(parent.appendPointer(append(log, `","path":"`...)))
	log = append(log, '"')
	if value != nil {
		log = append(append(log, `,"value":`...), value.raw...)
	}
	log = append(log, '}')
	d.log = log
}

func (d *Doc) fail(path Path, problem string) {
	// Copying each step keeps callers' paths off the heap.
	failing := make(Path, len(path))
	for i, step := range path {
		failing[i] = string([]byte(step))
	}
	d.err = &TypeError{Path: failing, Problem: problem}
}
