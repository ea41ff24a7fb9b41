package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
)

// Timing bounds how long frozen data can pass for current. It is measured by the real clock.
type Timing struct {
	// Renewal is how long one watch lasts, in whole seconds.
	Renewal time.Duration
	// Grace is how late a watch's end, or an event that it owes, may be.
	Grace time.Duration
	// Read is how long a read of one object may take.
	Read time.Duration
	// Probe is how long the server may take to give its version.
	Probe time.Duration
}

// DefaultTiming notices a stalled watch within two renewals, a read and a grace, which is under two minutes.
var DefaultTiming = Timing{Renewal: 45 * time.Second, Grace: 10 * time.Second, Read: 8 * time.Second, Probe: 3 * time.Second}

// Ping asks for an object that does not exist. With no resource version the server has to ask etcd, for
// the object or for the revision that its cache must reach. Unlike a get, it needs no right but to list.
func (r *Resource) Ping(ctx context.Context) error {
	_, err := r.list(r.client.quiet(ctx), meta.ListOptions{FieldSelector: r.nothing()})
	return r.refusal(err)
}

// nothing selects an object that nobody makes. An account that is kept to one Namespace may name only that.
func (r *Resource) nothing() string {
	if r.name == "Namespace" && r.selector != "" {
		return r.selector
	}
	return r.only(meta.NamespaceDefault, "unstick-access-check")
}

// only selects one object. With its namespace given, the server reads a single key and scans nothing.
func (r *Resource) only(namespace, name string) string {
	selector := fields.Set{"metadata.name": name}
	if r.namespaced && r.namespace == "" {
		selector["metadata.namespace"] = namespace
	}
	// Unlike the set, its selector escapes a comma or an equals sign in a name.
	return selector.AsSelector().String()
}

// ProveWatch fails unless a new watch delivers. A watch on one object starts with that object, and one on nothing ends on time.
func (r *Resource) ProveWatch(ctx context.Context) error {
	first, err := r.page(ctx, 1, "")
	if err != nil {
		return err
	}
	selector, owed := r.nothing(), false
	if err := eachIdentity(first, func(object identity) {
		selector, owed = r.only(object.Namespace, object.Name), true
	}); err != nil {
		return err
	}
	delivered := errors.New("delivered")
	err = r.stream(ctx, meta.ListOptions{FieldSelector: selector, ResourceVersion: "0"}, max(r.client.Timing.Grace/2, time.Second), owed,
		func() error { return nil }, func(watch.Event) error { return delivered })
	if errors.Is(err, delivered) {
		return nil
	}
	return err
}

// comparison is what a read says of the time since a feed's position.
type comparison int

const (
	// unproved means that the part that was read has not changed.
	unproved comparison = iota
	same
	changed
)

// compare reads the first page of the kind, or the whole. If nothing has changed, the feed moves on to the version of the read.
func (f *feed) compare(ctx context.Context, whole bool) (comparison, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*f.client.Timing.Read)
	defer cancel()
	objects, newer := 0, false
	for next := ""; ; {
		read, err := f.page(ctx, f.pageSize(), next)
		if err != nil {
			return unproved, fmt.Errorf("a read to check its quiet watch failed: %w", err)
		}
		f.heard = time.Now()
		switch order, err := resourceversion.CompareResourceVersion(read.version, f.at.Version); {
		case err != nil:
			// An aggregated server need not have versions that compare.
			return unproved, nil //nolint:nilerr // that is no failure
		case order < 0:
			// etcd was restored from a backup.
			return unproved, errWatchEnded
		}
		err = eachIdentity(read, func(object identity) {
			order, _ := resourceversion.CompareResourceVersion(object.ResourceVersion, f.at.Version)
			objects, newer = objects+1, newer || order > 0
		})
		switch next = read.next; {
		case err != nil:
			return unproved, err
		case newer, next == "" && objects != f.at.objects:
			return changed, nil
		case next == "":
			f.at.Version = read.version
			return same, nil
		case !whole:
			return unproved, nil
		}
	}
}

func eachIdentity(p page, visit func(identity)) error {
	return p.each(func(object []byte) error {
		found, err := identityOf(object)
		if err == nil {
			visit(found)
		}
		return err
	})
}
