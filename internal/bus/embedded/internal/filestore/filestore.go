// Package filestore checks and repairs the files of a NATS stream, in the format of the server version in go.mod.
//
// NATS does not do it. After a clean stop it trusts its index, and then consumers pass over a damaged
// record or stall, reads take it for absent, and conditional writes fail. After a crash it cuts the block off
// at the damage and leaves the stream unloaded, and a damaged compressed block it never loads again.
package filestore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// shortestMessage is less than any that unstick stores, with its subject.
const shortestMessage = prefixBytes + checksumBytes + 12

// Survey is the state of one stream's folder.
type Survey struct {
	// Lost is the least number of records that cannot be read.
	Lost int
	// Settings is set when the stream's own are damaged, and Consumers names those that are.
	Settings  bool
	Consumers []string

	dir, stream string
	buffer      bytes.Buffer
	// damaged are the numbers of blocks with holes.
	damaged   []int
	lastBlock int
	// torn is the bytes of a write that a crash cut short, at the end of the last block.
	torn int
	// lastRead is the highest sequence in the blocks, and lastUsed the highest that may have been given out.
	lastRead, lastUsed uint64
}

func (s *Survey) path(name string) string { return filepath.Join(s.dir, "msgs", name) }

func (s *Survey) blockPath(number int) string { return s.path(fmt.Sprint(number, ".blk")) }

func (s *Survey) blocks() (numbers []int, err error) {
	entries, err := os.ReadDir(s.path(""))
	for _, entry := range entries {
		name, isBlock := strings.CutSuffix(entry.Name(), ".blk")
		if number, err := strconv.Atoi(name); isBlock && err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return numbers, err
}

// read gives a block that lasts until the next call.
func (s *Survey) read(number int) (block, error) {
	s.buffer.Reset()
	file, err := os.Open(s.blockPath(number))
	if err == nil {
		defer file.Close()
		_, err = s.buffer.ReadFrom(file)
	}
	read := readBlock(s.buffer.Bytes(), blockChecksummer(s.stream, number))
	if errors.Is(err, syscall.EIO) {
		read.holes, read.rest, err = max(read.holes, 1), nil, nil
	}
	return read, err
}

// Check reads a stream that no server has open, and changes nothing. A message that the index has and the blocks lack
// is lost if none was removed since NATS wrote the index: it did so when it closed the stream, or the stream is only appended to.
func Check(dir string, closed, appendOnly bool) (*Survey, error) {
	s := &Survey{dir: dir, stream: filepath.Base(dir)}
	if err := s.checkBlocks(closed, appendOnly); err != nil {
		return nil, err
	}
	intact, err := metaIntact(dir, s.stream)
	if err != nil {
		return nil, err
	}
	s.Settings = !intact
	consumers, _ := os.ReadDir(filepath.Join(dir, "obs"))
	for _, consumer := range consumers {
		if intact, err := consumerIntact(filepath.Join(dir, "obs", consumer.Name()), s.stream, s.lastUsed); err != nil {
			return nil, err
		} else if !intact || s.Settings {
			s.Consumers = append(s.Consumers, consumer.Name())
		}
	}
	return s, nil
}

func (s *Survey) checkBlocks(closed, appendOnly bool) error {
	file, err := readIfThere(s.path("index.db"))
	if err != nil {
		return err
	}
	known := readIndex(file, s.stream)
	numbers, err := s.blocks()
	if err != nil {
		return err
	}
	s.lastBlock = slices.Max(slices.Concat([]int{0}, numbers, slices.Collect(maps.Keys(known.blocks))))
	var holes, tail, missing int
	for _, span := range known.blocks {
		missing += span.size()
	}
	for _, number := range numbers {
		read, err := s.read(number)
		if err != nil {
			return err
		}
		for _, record := range read.records {
			sequence := sequenceOf(record)
			if s.lastRead = max(s.lastRead, sequence); isMessage(record) && known.blocks[number].has(sequence) {
				missing--
			}
		}
		if !closed && !appendOnly && number == s.lastBlock && holes+read.holes == 1 && s.lastRead >= known.last &&
			unfinished(read.rest, s.lastRead, blockChecksummer(s.stream, number)) {
			s.torn = read.tail
		} else if holes, tail = holes+read.holes, read.tail; read.holes > 0 {
			s.damaged = append(s.damaged, number)
		}
	}
	s.Lost, s.lastUsed = holes, max(s.lastRead, known.last)
	// Even at a clean stop, NATS keeps an old index when it doubts the new one.
	if appendOnly || closed && s.lastRead <= known.last {
		s.Lost = max(s.Lost, missing)
	}
	if !closed && !appendOnly || s.lastRead > known.last || known.blocks == nil {
		s.lastUsed += uint64(tail / shortestMessage)
	}
	// NATS keeps one block even for no messages, except while it swaps folders for a purge.
	if swapping, _ := filepath.Glob(filepath.Join(s.dir, "__*msgs__")); len(swapping) == 0 && (len(numbers) == 0 || s.lastRead < known.last) {
		s.Lost = max(s.Lost, 1)
	}
	return nil
}

// Repair keeps every record that can be read, under its own sequence. Damaged blocks and settings are first copied to aside.
// A stream whose settings were damaged takes its messages up again when it is created anew.
func (s *Survey) Repair(aside string) error {
	if s.torn > 0 {
		// NATS would do so too, but then leave the stream unloaded. This needs no room on the disk.
		info, err := os.Stat(s.blockPath(s.lastBlock))
		if err == nil {
			err = os.Truncate(s.blockPath(s.lastBlock), info.Size()-int64(s.torn))
		}
		if err != nil {
			return err
		}
	}
	// The times at which messages expire have no checksum, and NATS can work them out.
	remove := []string{s.path("thw.db")}
	if s.Lost > 0 {
		// A sequence that came to mean another message would mislead whoever remembers it. Until this is written, only the index knows the last.
		last := tombstoneFor(s.lastUsed+1, time.Now().UnixNano(), blockChecksummer(s.stream, s.lastBlock+1))
		if err := WriteFile(s.blockPath(s.lastBlock+1), last); err != nil {
			return err
		}
		remove = append(remove, s.path("index.db"))
	}
	if s.Settings {
		if _, err := s.putAside(aside, filepath.Join(s.dir, server.JetStreamMetaFile)); err != nil {
			return err
		}
		remove = append(remove, filepath.Join(s.dir, server.JetStreamMetaFile), filepath.Join(s.dir, server.JetStreamMetaFileSum))
	}
	for _, consumer := range s.Consumers {
		remove = append(remove, filepath.Join(s.dir, "obs", consumer))
	}
	for _, path := range remove {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	for _, number := range s.damaged {
		file, err := s.putAside(aside, s.blockPath(number))
		if err == nil {
			err = WriteFile(s.blockPath(number), bytes.Join(readBlock(file, blockChecksummer(s.stream, number)).records, nil))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// putAside names the copy by its content too, so that later damage to the same file does not replace it.
func (s *Survey) putAside(aside, path string) ([]byte, error) {
	file, err := readIfThere(path)
	if err != nil || len(file) == 0 {
		return nil, err
	}
	return file, WriteFile(filepath.Join(aside, fmt.Sprintf("%s-%08x-%s", s.stream, crc32.ChecksumIEEE(file), filepath.Base(path))), file)
}

// WriteFile replaces a file whole or not at all.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Damaged reports whether a block has holes, in a stream that a server is writing.
func Damaged(ctx context.Context, dir string) bool {
	s := &Survey{dir: dir, stream: filepath.Base(dir)}
	numbers, _ := s.blocks()
	return slices.ContainsFunc(numbers, func(number int) bool {
		if ctx.Err() != nil {
			return false
		}
		first, err := s.read(number)
		if err != nil || first.holes == 0 {
			return false
		}
		// A write that was under way has ended by the second look.
		time.Sleep(100 * time.Millisecond)
		second, err := s.read(number)
		return err == nil && second.holes > 0 && (second.holes > min(second.tail, 1) || len(second.records) == len(first.records))
	})
}
