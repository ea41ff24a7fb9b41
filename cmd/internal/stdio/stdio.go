// Package stdio has the flags that say how a program writes. The agent's own program shares them, so it must stay free of cobra.
package stdio

import (
	"errors"
	"io"
	"log/slog"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
)

// client-go's own log is dropped. What matters in it comes back as an error, and is reported once with its cure.
func init() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }

// Format is the value of -o and --log-format.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
)

func (f *Format) String() string { return string(*f) }

// Type is what the help shows.
func (*Format) Type() string { return "text|json" }

// Set refuses any other format.
func (f *Format) Set(value string) error {
	if *f = Format(value); *f != Text && *f != JSON {
		return errors.New("use text or json")
	}
	return nil
}

// LogFlags configure the log on stderr.
type LogFlags struct {
	level  slog.Level
	format Format
	// ownsProcess lets the debug level take in client-go's log, of which a process has one.
	ownsProcess bool
}

// Add declares them.
func (f *LogFlags) Add(flags *pflag.FlagSet, ownsProcess bool) {
	f.format, f.ownsProcess = Text, ownsProcess
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "least `level` to log: debug, info, warn or error")
	flags.Var(&f.format, "log-format", "log format")
}

// Logger is for after the flags have been parsed.
func (f *LogFlags) Logger(to io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: f.level}
	log := slog.New(slog.NewTextHandler(to, options))
	if f.format == JSON {
		log = slog.New(slog.NewJSONHandler(to, options))
	}
	if f.ownsProcess && f.level <= slog.LevelDebug {
		klog.SetSlogLogger(log)
	}
	return log
}
