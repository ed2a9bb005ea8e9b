// Package asset hashes local files and copies them into a stack's folder.
package asset

import (
	"archive/zip"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Hash returns CDKTF's hash of files and folders: the MD5 of all their contents, end to end.
func Hash(sources ...string) (string, error) {
	hash := md5.New()
	for _, source := range sources {
		err := walk(source, "", func(file, _ string, info fs.FileInfo) error {
			if info.IsDir() {
				return nil
			}
			return readInto(hash, file)
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%X", hash.Sum(nil)), nil
}

// Copy copies a file or a folder to target.
func Copy(source, target string) error {
	return walk(source, "", func(file, name string, info fs.FileInfo) error {
		destination := filepath.Join(target, filepath.FromSlash(name))
		if info.IsDir() {
			return os.MkdirAll(destination, 0o755)
		}
		// The owner may write, so that a later synth can replace the copy.
		return create(destination, info.Mode().Perm()|0o200, func(w io.Writer) error { return readInto(w, file) })
	})
}

// Archive writes a folder to target as a zip file, whose bytes depend only on names, contents and executable bits.
func Archive(source, target string) error {
	return create(target, 0o644, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		err := walk(source, "", func(file, name string, info fs.FileInfo) error {
			if info.IsDir() {
				return nil
			}
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
			header.SetMode(0o644)
			if info.Mode()&0o100 != 0 {
				header.SetMode(0o755)
			}
			entry, err := archive.CreateHeader(header)
			if err != nil {
				return err
			}
			return readInto(entry, file)
		})
		return errors.Join(err, archive.Close())
	})
}

// walk visits file and all below it, depth first in byte order. Unlike fs.WalkDir it follows links, as CDKTF does.
func walk(file, name string, visit func(file, name string, info fs.FileInfo) error) error {
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a folder", file)
	}
	if err := visit(file, name, info); err != nil || !info.IsDir() {
		return err
	}
	entries, err := os.ReadDir(file)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := walk(filepath.Join(file, entry.Name()), path.Join(name, entry.Name()), visit); err != nil {
			return err
		}
	}
	return nil
}

func readInto(w io.Writer, file string) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, in)
	return errors.Join(err, in.Close())
}

func create(file string, mode fs.FileMode, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(write(out), out.Close())
}
