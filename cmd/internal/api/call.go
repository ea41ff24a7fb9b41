package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/internal/text"
)

// These bound what a client reads of an answer.
const maxAnswer, maxProblem = 1 << 30, 1 << 20

// list is call for a request whose paging is given too. Without a limit, it joins all pages to the first.
func list[Q, A, T any](ctx context.Context, c Client, at route[Q, A], request *Q, paging *service.Paging, parts func(*A) (*[]T, *service.Paged)) (A, error) {
	if paging.Limit != 0 {
		return call(ctx, c, at, request)
	}
	paging.Limit = service.MaxLimit
	all, err := call(ctx, c, at, request)
	for entries, end := parts(&all); err == nil && end.Next != ""; {
		if end.Next == paging.Cursor {
			return all, service.Unavailable.Because("%s gave the same page twice", c.Base)
		}
		paging.Cursor = end.Next
		var page A
		page, err = call(ctx, c, at, request)
		more, next := parts(&page)
		*entries, *end = append(*entries, *more...), *next
	}
	return all, err
}

// call sends a request, once.
func call[Q, A any](ctx context.Context, c Client, at route[Q, A], request *Q) (result A, _ error) {
	r, err := c.newRequest(ctx, string(at), request)
	if err != nil {
		return result, err
	}
	response, err := c.HTTP.Do(r)
	if err != nil {
		return result, c.unreached(r, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get(versionHeader) == "" {
		failure := c.problemIn(response)
		if caveats := service.CaveatsIn(&result); caveats != nil {
			caveats.Warnings, caveats.Gaps = failure.Warnings, failure.Gaps
		}
		return result, failure.err()
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&result); err != nil {
		return *new(A), service.Unavailable.Because("the answer of %s cannot be read: %s", c.Base, c.hide(err.Error()))
	}
	return result, nil
}

func (c Client) newRequest(ctx context.Context, route string, request any) (r *http.Request, err error) {
	// It then reads as it does on the bus.
	if checked, has := request.(interface{ Check() error }); has {
		if err := checked.Check(); err != nil {
			return nil, err
		}
	}
	method, target, _ := strings.Cut(route, " ")
	var content []byte
	if method == http.MethodPost {
		content, err = json.Marshal(request)
	} else {
		target, err = fill(target, request)
	}
	if err == nil {
		r, err = http.NewRequestWithContext(ctx, method, c.Base.String()+Prefix+target, bytes.NewReader(content))
	}
	if err != nil {
		return nil, service.Invalid.Because("%s", err)
	}
	if content != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		r.Header.Set("Authorization", "Bearer "+c.Token)
	}
	return r, nil
}

// fill puts a request's fields into a path and its query, by the tags that huma reads.
func fill(path string, request any) (string, error) {
	query, value := url.Values{}, reflect.ValueOf(request).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		inPath, inQuery, given := field.Tag.Get("path"), field.Tag.Get("query"), value.FieldByIndex(field.Index)
		switch {
		case inPath != "" && given.IsZero():
			return "", fmt.Errorf("the %s is empty", inPath)
		case inPath != "":
			// A name of dots must not climb the path.
			path = strings.Replace(path, "{"+inPath+"}", strings.ReplaceAll(url.PathEscape(given.String()), ".", "%2E"), 1)
		case inQuery != "" && !given.IsZero():
			written := fmt.Sprint(given.Interface())
			if marshaler, has := given.Interface().(encoding.TextMarshaler); has {
				data, err := marshaler.MarshalText()
				if written = string(data); err != nil {
					return "", err
				}
			}
			query.Set(inQuery, written)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?"), nil
}

func (c Client) unreached(r *http.Request, err error) error {
	if outer, wrapped := errors.AsType[*url.Error](err); wrapped {
		err = outer.Err
	}
	why := c.hide(err.Error())
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		why += "; if your own authority signed its certificate, give that with --server-ca"
	} else if r.Method != http.MethodGet && (errors.Is(err, io.EOF) || r.Context().Err() != nil) {
		why += "; it may have done what was asked, so look before you try again"
	}
	return service.Unavailable.Because("cannot ask %s: %s", c.Base, why)
}

// problemIn also words the answer of what is not this API: a proxy, an earlier release, or another server altogether.
func (c Client) problemIn(response *http.Response) *Problem {
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxProblem))
	var own Problem
	var kubernetes struct{ Kind string }
	said := fmt.Sprintf("%s answered %d %s", c.Base, response.StatusCode, http.StatusText(response.StatusCode))
	switch status, contentType := response.StatusCode, response.Header.Get("Content-Type"); {
	case contentType == problemType && json.Unmarshal(data, &own) == nil && own.Detail != "":
		own.Status, own.Detail = status, c.hide(own.Detail)
		return &own
	case json.Unmarshal(data, &kubernetes) == nil && kubernetes.Kind == "Status":
		said += " as a Kubernetes API server does; --server is the address of unstick's console"
	case status/100 == 3:
		said += ", and no redirect is followed; give the console's own address, and have any proxy let " + Prefix + " through"
	case status/100 == 2 || status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		said += ", but not as this release's API does; check the address, and the release that runs there"
	case strings.HasPrefix(contentType, "text/plain"):
		return problem(status, said+": "+text.Clip(c.hide(text.Line(string(data))), 500))
	default:
		return problem(status, said)
	}
	return problem(http.StatusBadGateway, said)
}

// hide is for words that another wrote, which may repeat the request.
func (c Client) hide(message string) string {
	// A shorter one is no credential, and would garble the words.
	if len(c.Token) < shortestToken/2 {
		return message
	}
	return strings.ReplaceAll(message, c.Token, "[hidden]")
}
