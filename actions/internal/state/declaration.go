package state

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/schemas"
)

// Declaration is what the workers' configuration says of routing. It is for commands and the console to read: a worker goes by its own.
type Declaration struct {
	// Receivers is empty until a worker has declared anything.
	Receivers []DeclaredReceiver        `json:"receivers"`
	Owners    ownership.Teams           `json:"owners,omitzero"`
	Routes    []schemas.Route           `json:"routes,omitempty"`
	Silences  []schemas.DeclaredSilence `json:"silences,omitempty"`
}

// DeclaredReceiver is what routing needs to know of one, and holds no secret.
type DeclaredReceiver struct {
	Name        string   `json:"name"`
	Destination string   `json:"destination,omitempty"`
	Place       string   `json:"place,omitempty"`
	Teams       []string `json:"teams,omitempty"`
	StormLimit  int      `json:"stormLimit,omitempty"`
}

// It shares the silences' bucket, which the console may read.
const declarationKey = "declared"

// Declaration reads it. One that is missing or damaged is zero.
func (s *Store) Declaration(ctx context.Context) (Declaration, error) {
	row, err := read(ctx, s.declarations, declarationKey)
	return row.Value, unlessDamaged(err)
}

// Declare stores it, if it differs.
func (s *Store) Declare(ctx context.Context, declared Declaration) error {
	wanted, err := json.Marshal(declared)
	if err != nil {
		return err
	}
	return change(ctx, s.declarations, declarationKey, 0, func(stored *Declaration) bool {
		found, _ := json.Marshal(stored)
		*stored = declared
		return !bytes.Equal(found, wanted)
	})
}
