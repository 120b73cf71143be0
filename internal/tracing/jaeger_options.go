package tracing

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxOptionBytes bounds the flags of one instance, since nesting can make
// them far longer than the text they came from.
const maxOptionBytes = 64 << 10

// options are the agent's flags: the values of each, by its dotted name.
type options map[string][]string

// UnmarshalJSON flattens nested keys. Of two spellings of one flag, the dotted one wins.
func (o *options) UnmarshalJSON(encoded []byte) error {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	members, isMap := tree.(map[string]any)
	if !isMap && tree != nil {
		return errors.New("must be a map from flag names to values")
	}
	f := flattener{flags: options{}}
	if err := f.addMembers("", members); err != nil {
		return err
	}
	*o = f.flags
	return nil
}

type flattener struct {
	flags options
	size  int
}

func (f *flattener) addMembers(prefix string, members map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if err := f.add(prefix+key, members[key]); err != nil {
			return err
		}
	}
	return nil
}

func (f *flattener) add(name string, value any) error {
	if err := f.spend(len(name)); err != nil {
		return err
	}
	items := []any{value}
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		return f.addMembers(name+".", value)
	case []any:
		items = value
	}
	delete(f.flags, name)
	for _, item := range items {
		text, ok := scalarText(item)
		if !ok {
			return fmt.Errorf("%s must be a string, a number, a boolean or a list of these", quote(name))
		}
		if err := f.spend(len(name) + len(text)); err != nil {
			return err
		}
		f.flags[name] = append(f.flags[name], text)
	}
	return nil
}

func (f *flattener) spend(size int) error {
	if f.size += size + 1; f.size > maxOptionBytes {
		return fmt.Errorf("the flags come to more than %d KiB; shorten them", maxOptionBytes>>10)
	}
	return nil
}

func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool:
		return strconv.FormatBool(value), true
	case json.Number:
		if number, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), "eE") {
			return strconv.FormatFloat(number, 'f', -1, 64), true
		}
		return value.String(), true
	}
	return "", false
}

// port reads an option of the form [host]:port.
func (o options) port(name string) (int32, bool) {
	if len(o[name]) != 1 {
		return 0, false
	}
	address := o[name][0]
	colon := strings.LastIndexByte(address, ':')
	port, err := strconv.ParseUint(address[colon+1:], 10, 16)
	return int32(port), colon >= 0 && err == nil && port > 0
}

func (o options) hasPrefix(prefix string) bool {
	for name := range o {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// args returns the sorted flags, with each of the defaults that o does not set.
func (o options) args(defaults options) []string {
	maps.Copy(defaults, o)
	var args []string
	for name, values := range defaults {
		for _, value := range values {
			args = append(args, "--"+name+"="+value)
		}
	}
	slices.Sort(args)
	return args
}
