package packed

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestWordsFitInAByte(t *testing.T) {
	for i, word := range words {
		if tag := int(tagOfWord([]byte(word))); tag != tagWord+i {
			t.Errorf("word %d, %s, has the tag %d", i, word, tag)
		}
	}
}

func TestReadingIsForgiving(t *testing.T) {
	v, err := new(Packer).Pack([]byte(`{"a":{"name":"x\ny","n":7,"at":"2026-03-01T13:00:00+01:00","none":null}}`))
	if err != nil {
		t.Fatal(err)
	}
	got := []any{
		v.Get("a", "name").Text(), v.Get("a", "n").Int(), v.Get("a", "n").Text(), v.Get("a", "at").Time(),
		v.Get("a", "none").Exists(), v.Get("a", "name", "deeper").Text(), v.Get("b", "c").Int(), v.Get("a", "name").Time().IsZero(),
	}
	want := []any{"x\ny", int64(7), "7", time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), false, "", int64(0), true}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLimits(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("[", 201) + strings.Repeat("]", 201), strings.Repeat("1", 256), `"` + strings.Repeat("x", maxSize) + `"`, "{} {}", "",
	} {
		if _, err := new(Packer).Pack([]byte(source)); err == nil {
			t.Errorf("accepted %.20s…", source)
		}
	}
}

func FuzzPackAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add(`{"kind":"Pod","a":[1,-2.5e3,true,null,{},[],"\u00e9\"","` + strings.Repeat("x", 300) + `"],"":""}`)
	for _, size := range []int{252, 253, 254, 255, 256, 70_000} {
		f.Add(`[{"` + strings.Repeat("k", size) + `":["` + strings.Repeat("v", size) + `"]}, 1]`)
	}
	for _, source := range strings.Fields(`[1,] [,1] [1,,2] {"a"} {"a":} {"a":1,} {,} {1:2} {"a":1"b":2} [1} 01 -0 - 1. 1e+2 +1 nul nulll "a "\ "\x" "\ud800" "\u006bind" "\\"`) {
		f.Add(source)
	}
	f.Add(" {\t\"a\" :\r\n[ ] } ")
	f.Add("\"a\nb\"")
	f.Add("1\x00")
	f.Fuzz(func(t *testing.T, source string) {
		v, err := new(Packer).Pack([]byte(source))
		if err != nil {
			if json.Valid([]byte(source)) && !strings.Contains(err.Error(), " than ") {
				t.Fatal("refused valid JSON within the limits: ", err)
			}
			return
		}
		if !json.Valid([]byte(source)) {
			t.Fatal("accepted invalid JSON")
		}
		var got, want any
		again, _ := json.Marshal(v.Native())
		if json.Unmarshal([]byte(source), &want) != nil || !utf8.ValidString(source) {
			return
		}
		if err := json.Unmarshal(again, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v (%v), want %v", got, err, want)
		}
	})
}
