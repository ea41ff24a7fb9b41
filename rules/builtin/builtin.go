// Package builtin holds the rules that unstick ships with, one YAML file each.
// They are ordinary rule files. The libraries that they use are in lib, what is known of operators in packs, and their tests in tests.
package builtin

import "embed"

// Files are the rule files.
//
//go:embed *.yaml lib/*.yaml packs/*.yaml
var Files embed.FS

// Index is JSON that `make generate` derives from the rules, so that a process need not compile them all when it starts.
//
//go:embed rules.index
var Index []byte
