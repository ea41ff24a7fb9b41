package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"

	"github.com/unstick-dev/unstick/schemas"
)

// A replay needs every sign of life, to know whether a NodeReport was fresh. Kept whole, those of 5,000 nodes would
// fill the default history. So a chain keeps one as a JSON array of the report's name and the values of these keys.
var signKeys = []string{`"time":`, `"generation":`, `"resourceVersion":`, `"lastHeartbeatTime":`}

var errNoReport = errors.New("it is not a sign of life of an earlier report")

// reportName gives "" unless an event is about a NodeReport.
func reportName(event []byte) string {
	const attributesWithin = 1024
	_, rest, _ := bytes.Cut(event[:min(len(event), attributesWithin)], []byte(`"subject":"`+schemas.NodeReportKind+"/"))
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(name)
}

// swap replaces the plain value after the first key, if there is one.
func swap(event []byte, key, value string) (swapped []byte, old string) {
	_, rest, _ := bytes.Cut(event, []byte(key))
	end := bytes.IndexAny(rest, ",}")
	if end < 0 {
		return event, ""
	}
	return slices.Concat(event[:len(event)-len(rest)], []byte(value), rest[end:]), string(rest[:end])
}

// signWriter has a digest of what stays the same in each report of a chain.
type signWriter map[string][sha256.Size]byte

// shorten leaves any event but a sign of life as it is.
func (w signWriter) shorten(event []byte) []byte {
	name := reportName(event)
	if name == "" {
		return event
	}
	// No reader uses the id, which would not compress.
	same, _ := swap(event, `"id":`, "")
	sign := []string{name}
	for _, key := range signKeys {
		var value string
		same, value = swap(same, key, "")
		sign = append(sign, value)
	}
	if digest := sha256.Sum256(same); w[name] != digest {
		w[name] = digest
		return event
	}
	line, _ := json.Marshal(sign) // Strings cannot fail.
	return line
}

// signReader has the last whole event of each report.
type signReader map[string][]byte

// restore undoes shorten.
func (r signReader) restore(line []byte) ([]byte, error) {
	if !bytes.HasPrefix(line, []byte("[")) {
		if name := reportName(line); name != "" {
			r[name] = bytes.Clone(line)
		}
		return line, nil
	}
	var sign []string
	if json.Unmarshal(line, &sign) != nil || len(sign) != 1+len(signKeys) || r[sign[0]] == nil {
		return nil, errNoReport
	}
	event := r[sign[0]]
	for i, key := range signKeys {
		event, _ = swap(event, key, sign[1+i])
	}
	return event, nil
}
