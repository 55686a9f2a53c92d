package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"time"
)

// FS returns the scheduler's trace folder, for trace.OpenFS. It can be read
// until ctx ends, and each ReadAt is one request.
func (c *Client) FS(ctx context.Context) fs.FS { return remoteFolder{ctx, c} }

type remoteFolder struct {
	ctx    context.Context
	client *Client
}

func (f remoteFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	if name != "." {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrNotExist}
	}
	var segments []segment
	if err := fetch(f.ctx, f.client, segmentsPath, &segments); err != nil {
		return nil, err
	}
	entries := make([]fs.DirEntry, len(segments))
	for i, s := range segments {
		entries[i] = fs.FileInfoToDirEntry(s)
	}
	return entries, nil
}

// Open asks nothing: that a segment is gone shows when it is read.
func (f remoteFolder) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return &remoteFile{remoteFolder: f, name: name}, nil
}

type remoteFile struct {
	remoteFolder
	name   string
	offset int64
}

func (f *remoteFile) Close() error { return nil }

func (f *remoteFile) Stat() (fs.FileInfo, error) {
	entries, err := f.ReadDir(".")
	for _, entry := range entries {
		if entry.Name() == f.name {
			return entry.Info()
		}
	}
	if err == nil {
		err = fs.ErrNotExist
	}
	return nil, err
}

func (f *remoteFile) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// errBrokenOff stands in for the end-of-file errors of a broken transfer,
// which a reader would take for a damaged segment.
var errBrokenOff = errors.New("the connection broke off")

func (f *remoteFile) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(f.ctx, requestTimeout)
	defer cancel()
	host, byteRange := f.client.base.Host, fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
	response, err := f.client.get(ctx, segmentsPath+"/"+url.PathEscape(f.name), byteRange)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	length := response.ContentLength
	if length < 0 || length > 0 && offset > 0 && response.StatusCode != http.StatusPartialContent {
		return 0, fmt.Errorf("the reply from %s ignores the range that was asked for", host)
	}
	n, err := io.ReadFull(response.Body, p[:min(int64(len(p)), length)])
	switch {
	case err != nil:
		return n, fmt.Errorf("lost the scheduler at %s: %w", host, notEOF(err))
	case n < len(p):
		return n, io.EOF
	}
	return n, nil
}

func notEOF(err error) error {
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errBrokenOff
	}
	return err
}

// A segment is one entry of the listing.
type segment struct {
	FileName string `json:"name"`
	Bytes    int64  `json:"size"`
}

func (s segment) Name() string     { return s.FileName }
func (s segment) Size() int64      { return s.Bytes }
func (segment) Mode() fs.FileMode  { return 0o444 }
func (segment) ModTime() time.Time { return time.Time{} }
func (segment) IsDir() bool        { return false }
func (segment) Sys() any           { return nil }
