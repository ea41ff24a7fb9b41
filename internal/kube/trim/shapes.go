package trim

import (
	"bytes"
	"encoding/base64"
	"regexp"
)

// shape is a credential that shows by its own form. Its pattern keeps what its two groups match.
type shape struct {
	// clue is in every text that has the shape. The pattern is slow, and runs only then.
	clue    string
	pattern *regexp.Regexp
}

const encodedPEM = "LS0tLS1CRUdJTi"

var (
	githubToken = regexp.MustCompile(`()\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})()`)
	// A bearer's token is long or has a digit, unlike the word in "bearer token".
	bearerToken = regexp.MustCompile(`([Bb]earer +)(?:[\w.~+/-]{20,}|[\w.~+/-]{3,}[0-9][\w.~+/-]*)=*()`)
	// A flag's value has a digit, unlike the word in "--password is required".
	flagValue = regexp.MustCompile(`(--[\w-]*(?:password|token) +)(?:[^\s"'-][^\s"']*)?[0-9][^\s"']*()`)
)

var shapes = []shape{
	{"PRIVATE KEY", regexp.MustCompile(`(?s)()-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]*-----|$)()`)},
	{encodedPEM, nil},
	{".eyJ", regexp.MustCompile(`()eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*()`)},
	{"ghp_", githubToken}, {"gho_", githubToken}, {"ghu_", githubToken}, {"ghs_", githubToken}, {"github_pat_", githubToken},
	{"glpat-", regexp.MustCompile(`()\bglpat-[\w.-]{20,}()`)},
	{"xox", regexp.MustCompile(`()\bxox[abeprs]-[0-9][\w-]{16,}()`)},
	{"xapp-", regexp.MustCompile(`()\bxapp-[0-9]-[\w-]{16,}()`)},
	{"hvs.", regexp.MustCompile(`()\bhvs\.[\w-]{24,}()`)},
	{"hooks.slack.com/", regexp.MustCompile(`(hooks\.slack\.com/(?:services|workflows|triggers)/)[\w/-]+()`)},
	{"/api/webhooks/", regexp.MustCompile(`(discord(?:app)?\.com/api/webhooks/)[\w/-]+()`)},
	{"/webhookb2/", regexp.MustCompile(`(\.office\.com/webhookb2/)[\w@/-]+()`)},
	{"telegram.org/", regexp.MustCompile(`(api\.telegram\.org/bot)[0-9]+:[\w-]+()`)},
	{"password ", flagValue}, {"token ", flagValue},
	{"</", nil},
	{"uthoriz", regexp.MustCompile(`(uthorization\\?["']?[:=] ?\[?\\?["']?(?i:basic|bearer|token|apikey) +)[\w.~+/:-]+=*()`)},
	{"earer ", bearerToken},
	// The connection strings of MySQL in Go, and of Oracle in Java.
	{"@tcp(", regexp.MustCompile(`()[\w.-]+:[^\s"']+(@tcp\()`)},
	{"jdbc:oracle:", regexp.MustCompile(`(jdbc:oracle:\w+:)[^\s/@]+/[^\s@]+(@)`)},
}

// endsInClue reports whether a text ends with the clue of a shape.
func endsInClue(text []byte) bool {
	for i := range shapes {
		if clue := shapes[i].clue; clue[len(clue)-1] == text[len(text)-1] && hasAnySuffix(text, clue) {
			return true
		}
	}
	return false
}

func withoutShapes(text []byte) []byte {
	if isEncodedKey(text) {
		return []byte(hidden)
	}
	for _, s := range shapes {
		if s.pattern != nil && bytes.Contains(text, []byte(s.clue)) {
			text = s.pattern.ReplaceAll(text, []byte("${1}"+hidden+"${2}"))
		}
	}
	return withoutElements(text)
}

var element = regexp.MustCompile(`<([\w:.-]+)>([^<\n]+)</`)

// withoutElements hides what is in an element of XML that is named for a credential.
func withoutElements(text []byte) []byte {
	h := hider{text: text}
	if bytes.Contains(text, []byte("</")) {
		for _, at := range element.FindAllSubmatchIndex(text, -1) {
			if value := text[at[4]:at[5]]; secrecyOf(text[at[2]:at[3]]).hides(value) && !isFlag(value) {
				h.hide(at[4], at[5])
			}
		}
	}
	return h.result()
}

// isEncodedKey recognises a PEM private key in base64, as Kubernetes writes bytes.
func isEncodedKey(text []byte) bool {
	const header = 64
	if len(text) < header || !bytes.HasPrefix(text, []byte(encodedPEM)) {
		return false
	}
	decoded, _ := base64.StdEncoding.AppendDecode(nil, text[:header])
	return bytes.Contains(decoded, []byte("PRIVATE KEY"))
}
