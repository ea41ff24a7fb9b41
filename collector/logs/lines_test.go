package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestCredentialsAreTakenOut(t *testing.T) {
	body := strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQChunter2Vq3x9z\n", 30)
	for name, printed := range map[string]string{
		"an address":                "dial postgres://app:hunter2@db:5432/shop failed",
		"a bearer's token":          "GET /v1 Authorization: Bearer hunter2hunter2hunter2 401",
		"a variable":                "DB_PASSWORD=hunter2",
		"logfmt":                    `level=error api_key="hunter2" msg=refused`,
		"JSON":                      `{"level":"fatal","token":"hunter2"}`,
		"YAML on the only line":     "  clientSecret: hunter2",
		"YAML with a carriage":      "config:\r\n  token: hunter2\r\n",
		"colour before the value":   "\x1b[36mpassword\x1b[0m=hunter2",
		"across the cut":            strings.Repeat("x", maxLineBytes-25) + " https://app:hunter2hunter2hunter2@db",
		"a key":                     "-----BEGIN PRIVATE KEY-----\n" + body + "hunter2==\n-----END PRIVATE KEY-----",
		"a key with no end":         "-----BEGIN RSA PRIVATE KEY-----\n" + body + "hunter2",
		"a key with no beginning":   body + "hunter2==\n-----END EC PRIVATE KEY-----",
		"the middle of a key":       body,
		"base64 with a short end":   body + "hunter2=\n",
		"a block of YAML":           "db:\n  password: |\n    hunter\n  host: db",
		"a key with prefixed lines": "I0101 -----BEGIN PRIVATE KEY-----\nI0101 hunter2\nI0101 -----END PRIVATE KEY-----",
		"an encoded key":            "tls.key is LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0thunter2== and invalid",
	} {
		if got := strings.Join(lastLines(printed), "\n"); strings.Contains(got, "hunter") || !strings.Contains(got, "…") {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestTheLastLinesStayReadable(t *testing.T) {
	var printed strings.Builder
	for n := range 100 {
		fmt.Fprintln(&printed, "line", n)
	}
	printed.WriteString("-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\n\x1b]0;never ended\n\x1b[31mpanic: invalid token: expired\x1b[0m\n\n\tmain.go:12 +0x1d")
	got := lastLines(printed.String())
	if want := []string{"line 99", "…", "panic: invalid token: expired", "    main.go:12 +0x1d"}; len(got) != maxLines || !slices.Equal(got[maxLines-4:], want) {
		t.Errorf("got %q, want %d lines that end in %q", got, maxLines, want)
	}
}

func TestAProgressBarHidesNoLastWords(t *testing.T) {
	got := lastLines(strings.Repeat("downloading 50%\r", 100) + "disk full\r\n")
	if last := got[len(got)-1]; last != "disk full" {
		t.Errorf("the last line is %q", last)
	}
}

func FuzzLinesAreBoundedAndInert(f *testing.F) {
	f.Add("\x1b[2J\x1b]8;;https://a.example\x07x\r\x00\u202e\x9b\xff\n" + strings.Repeat("é", 400) + strings.Repeat("\na", 50))
	f.Fuzz(func(t *testing.T, printed string) {
		lines := lastLines(printed)
		if len(lines) > maxLines {
			t.Errorf("%d lines", len(lines))
		}
		for _, line := range lines {
			if len(line) > maxLineBytes || !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }) {
				t.Errorf("%q", line)
			}
		}
	})
}
