package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	pageSize    = "500"
	pageTimeout = time.Minute
	// A page that is throttled is asked for this many times before the list fails.
	pageTries = 10
)

// List calls each for every object that the server holds now, and returns the
// resourceVersion of that moment. Objects are read one at a time into one
// buffer, so each must copy what it keeps. After an error, the objects passed
// so far are only a part.
func (c *Client) List(ctx context.Context, query Query, each func(obj *jsondoc.Value)) (string, error) {
	for next := ""; ; {
		page, err := c.listPage(ctx, query, next, each)
		// The server refused the page before it sent any of it, so the earlier pages still count.
		for try := 1; try < pageTries && (apierrors.IsTooManyRequests(err) || retryAfter(err) > 0); try++ {
			if !sleep(ctx, max(retryAfter(err), time.Second)) {
				break
			}
			page, err = c.listPage(ctx, query, next, each)
		}
		if err != nil {
			return "", err
		}
		if next = page.Continue; next == "" {
			return page.ResourceVersion, nil
		}
	}
}

func (c *Client) listPage(ctx context.Context, query Query, next string, each func(*jsondoc.Value)) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	params := url.Values{"limit": {pageSize}}
	if next != "" {
		params.Set("continue", next)
	}
	body, err := c.open(ctx, query.request(params, "PartialObjectMetadataList"))
	if err != nil {
		return metav1.ListMeta{}, err
	}
	// The decoder keeps its buffer, so a page with a large object keeps the slot to its end.
	objects := c.readObjects(ctx, body)
	defer func() { _ = objects.Close() }()
	page, err := decodeList(json.NewDecoder(objects), func(obj *jsondoc.Value) {
		each(obj)
		objects.nextObject()
	})
	if err != nil {
		return page, fmt.Errorf("read the list of %s: %w", query.Resource, err)
	}
	c.lastAnswer.Store(new(time.Now()))
	return page, nil
}

func decodeList(list *json.Decoder, each func(*jsondoc.Value)) (page metav1.ListMeta, err error) {
	if _, err := list.Token(); err != nil {
		return page, err
	}
	for list.More() {
		key, err := list.Token()
		if err != nil {
			return page, err
		}
		switch key {
		case "metadata":
			err = list.Decode(&page)
		case "items":
			err = decodeItems(list, each)
		default:
			err = list.Decode(new(json.RawMessage))
		}
		if err != nil {
			return page, err
		}
	}
	// More is also false when the answer was cut short, which only the closing brace rules out.
	if _, err := list.Token(); err != nil {
		return page, err
	}
	if page.ResourceVersion == "" {
		return page, errors.New("it has no resourceVersion")
	}
	return page, nil
}

func decodeItems(list *json.Decoder, each func(*jsondoc.Value)) error {
	if opening, err := list.Token(); err != nil || opening == nil {
		return err
	}
	var item json.RawMessage
	parser := new(jsondoc.Parser)
	for list.More() {
		if err := list.Decode(&item); err != nil {
			return err
		}
		each(parseStored(parser, item))
	}
	_, err := list.Token()
	return err
}

// parseStored parses an object that the server holds. One past jsondoc's limits
// must neither stop the rest nor look deleted, so it becomes its identity with
// the error for a spec, which its feature then reports as undecodable.
func parseStored(parser *jsondoc.Parser, data []byte) *jsondoc.Value {
	obj, err := parser.Parse(data, nil)
	if err == nil {
		return obj
	}
	var unreadable struct {
		metav1.PartialObjectMetadata
		Spec string `json:"spec"`
	}
	_ = json.Unmarshal(data, &unreadable.PartialObjectMetadata) // whatever it yields is the best there is
	unreadable.ManagedFields, unreadable.Spec = nil, err.Error()
	return jsondoc.Encode(unreadable).Value()
}
