package actions

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/route"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/schedule"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	maxSilenceBytes = 8 << 10
	// maxSilencesBytes holds about 2,000 ordinary silences, and keeps their row within a NATS message.
	maxSilencesBytes = 512 << 10
)

// AddSilence checks and stores a silence, and gives it back with its ID and CreatedAt.
func AddSilence(ctx context.Context, b *bus.Bus, silence schemas.Silence, now time.Time) (schemas.Silence, error) {
	s, err := state.Open(ctx, b)
	if err == nil {
		silence, err = addSilence(ctx, s, silence, now)
	}
	if err != nil {
		return schemas.Silence{}, err
	}
	return silence, wakeCovered(ctx, s, silence)
}

func addSilence(ctx context.Context, s *state.Store, silence schemas.Silence, now time.Time) (schemas.Silence, error) {
	silence.ID, silence.CreatedAt = strings.ToLower(rand.Text()[:8]), now.UTC()
	silence.Author, silence.Reason = text.Line(silence.Author), text.Line(silence.Reason)
	if err := checkSilence(silence); err != nil {
		return schemas.Silence{}, err
	}
	var err error
	if silence.Extent, err = extentOf(ctx, s.Bus, silence); err != nil {
		return schemas.Silence{}, err
	}
	return silence, s.ChangeSilences(ctx, func(silences []schemas.Silence) ([]schemas.Silence, error) {
		silences = append(notOver(silences, now), silence)
		if size(silences) > maxSilencesBytes {
			return nil, fmt.Errorf("there is no room beside the %d other silences; end some", len(silences)-1)
		}
		return silences, nil
	})
}

// extentOf gives how far the one incident that a silence names has gone, or nil.
func extentOf(ctx context.Context, b *bus.Bus, silence schemas.Silence) (extent *schemas.Extent, err error) {
	if silence.Incident == "" {
		return nil, nil
	}
	if silence.Cluster == "" {
		err = incidents.Each(ctx, b, "", func(e incidents.Event) {
			if e.Incident.ID == silence.Incident {
				extent = new(e.Incident.Extent())
			}
		})
		return extent, err
	}
	event, err := incidents.Get(ctx, b, silence.Cluster, silence.Incident)
	if errors.Is(err, incidents.ErrNotFound) {
		return nil, nil
	}
	return new(event.Incident.Extent()), err
}

func checkSilence(s schemas.Silence) error {
	switch {
	case size([]schemas.Silence{s}) > maxSilenceBytes:
		return errors.New("the silence is larger than 8 KiB; shorten its reason or its condition")
	case s.Author == "":
		return errors.New("a silence needs an author, so that others know whom to ask")
	case s.Reason == "":
		return errors.New("a silence needs a reason, so that others know when it can end")
	case s.Declared:
		return errors.New("only the configuration can declare a silence")
	case !s.ExpiresAt.After(s.CreatedAt):
		return errors.New("a silence needs an expiry in the future")
	}
	return route.CheckSilence(s)
}

func size(silences []schemas.Silence) int {
	data, _ := json.Marshal(silences)
	return len(data)
}

// Silences lists those that hold now or will again: the declared ones, and then the others, oldest first.
func Silences(ctx context.Context, b *bus.Bus, now time.Time) ([]schemas.Silence, error) {
	s, err := state.Open(ctx, b)
	if err != nil {
		return nil, err
	}
	declared, err := s.Declaration(ctx)
	if err != nil {
		return nil, err
	}
	silences := []schemas.Silence{}
	for _, given := range declared.Silences {
		silences = append(silences, given.Silence())
	}
	stored, err := s.Silences(ctx)
	return notOver(append(silences, stored...), now), err
}

// EndSilence ends one now. What it kept back and is still open is announced.
func EndSilence(ctx context.Context, b *bus.Bus, id string) error {
	s, err := state.Open(ctx, b)
	if err != nil {
		return err
	}
	declared, err := s.Declaration(ctx)
	if err != nil {
		return err
	}
	var ended schemas.Silence
	if err := s.ChangeSilences(ctx, func(silences []schemas.Silence) ([]schemas.Silence, error) {
		i := slices.IndexFunc(silences, func(s schemas.Silence) bool { return s.ID == id })
		if i < 0 && slices.ContainsFunc(declared.Silences, func(s schemas.DeclaredSilence) bool { return s.Name == id }) {
			return nil, fmt.Errorf("silence %s is declared in the configuration; remove it from silences there", id)
		} else if i < 0 {
			return nil, fmt.Errorf("there is no silence %q; `unstick silence list` shows them", text.Clip(id, 100))
		}
		// It stays until the next is added, so that this can be repeated if the workers could not be woken.
		silences[i].Ended = true
		ended = silences[i]
		return silences, nil
	}); err != nil {
		return err
	}
	return wakeCovered(ctx, s, ended)
}

func notOver(silences []schemas.Silence, now time.Time) []schemas.Silence {
	return slices.DeleteFunc(silences, func(s schemas.Silence) bool {
		_, _, again := schedule.Stretch(s, now)
		return !again
	})
}

// wakeCovered leaves the other incidents alone, or news would queue behind a look at each of them.
func wakeCovered(ctx context.Context, s *state.Store, silence schemas.Silence) error {
	stored, err := covered(ctx, s.Bus, silence)
	if err == nil {
		err = s.WakeAll(ctx, stored...)
	}
	if err != nil {
		return fmt.Errorf("the change is stored, but the workers were not told of it: %w; try again", err)
	}
	return nil
}

// Covered counts the open incidents that a silence holds for, which shows up a misspelt one.
func Covered(ctx context.Context, b *bus.Bus, silence schemas.Silence) (int, error) {
	stored, err := covered(ctx, b, silence)
	return len(stored), err
}

// covered gives the open incidents that a silence holds for, or would at another time.
func covered(ctx context.Context, b *bus.Bus, silence schemas.Silence) ([]schemas.Incident, error) {
	stored, err := incidents.List(ctx, b, silence.Cluster)
	var silencer route.Silencer
	silence.Ended, silence.StartsAt, silence.Hours = false, time.Time{}, ""
	return slices.DeleteFunc(stored, func(incident schemas.Incident) bool {
		return incident.Resolved() || silencer.Covering([]schemas.Silence{silence}, &incident, silence.CreatedAt) == nil
	}), err
}
