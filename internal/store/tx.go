package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"

	fastjson "github.com/segmentio/encoding/json"
	bolt "go.etcd.io/bbolt"
)

// Tx reads and writes JSON values by bucket and key. A bucket exists once something is put in it.
type Tx struct{ tx *bolt.Tx }

func (t Tx) bucket(name string) *bolt.Bucket {
	if t.tx == nil { // there is no file yet
		return nil
	}
	return t.tx.Bucket([]byte(name))
}

// Get decodes a value into target.
func (t Tx) Get(bucket, key string, target any) (found bool, err error) {
	b := t.bucket(bucket)
	if b == nil {
		return false, nil
	}
	data := b.Get([]byte(key))
	if data == nil {
		return false, nil
	}
	return true, decode(bucket, data, target)
}

// Put stores a value.
func (t Tx) Put(bucket, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.putBytes(bucket, key, data)
}

func (t Tx) putBytes(bucket, key string, data []byte) error {
	b, err := t.tx.CreateBucketIfNotExists([]byte(bucket))
	if err != nil {
		return err
	}
	return b.Put([]byte(key), data)
}

// Delete removes a value, if it is there.
func (t Tx) Delete(bucket, key string) error {
	if b := t.bucket(bucket); b != nil {
		return b.Delete([]byte(key))
	}
	return nil
}

// DeletePrefix removes the values whose keys start with prefix.
func (t Tx) DeletePrefix(bucket, prefix string) error {
	var keys []string
	for key := range t.Each(bucket, prefix) {
		keys = append(keys, string(key))
	}
	for _, key := range keys {
		if err := t.Delete(bucket, key); err != nil {
			return err
		}
	}
	return nil
}

// Each yields the keys that start with prefix and their encoded values, in key order. The bytes are
// valid only inside the transaction.
func (t Tx) Each(bucket, prefix string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		b := t.bucket(bucket)
		if b == nil {
			return
		}
		cursor, start := b.Cursor(), []byte(prefix)
		for key, value := cursor.Seek(start); key != nil && bytes.HasPrefix(key, start); key, value = cursor.Next() {
			if !yield(key, value) {
				return
			}
		}
	}
}

// List decodes the values whose keys start with prefix, in key order.
func List[T any](t Tx, bucket, prefix string) ([]T, error) {
	values := []T{}
	for _, data := range t.Each(bucket, prefix) {
		var value T
		if err := decode(bucket, data, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func decode(bucket string, data []byte, target any) error {
	// Every start decodes the services' remembered tools, which the standard decoder does several times slower.
	if err := fastjson.Unmarshal(data, target); err != nil {
		return fmt.Errorf("a record in the database's %q is damaged: %w", bucket, err)
	}
	return nil
}

// Get reads one value in a transaction of its own.
func (db *DB) Get(bucket, key string, target any) (found bool, err error) {
	err = db.View(func(tx Tx) error {
		found, err = tx.Get(bucket, key, target)
		return err
	})
	return found, err
}

// Put stores one value in a transaction of its own.
func (db *DB) Put(bucket, key string, value any) error {
	return db.Update(func(tx Tx) error { return tx.Put(bucket, key, value) })
}

// Delete removes one value in a transaction of its own.
func (db *DB) Delete(bucket, key string) error {
	return db.Update(func(tx Tx) error { return tx.Delete(bucket, key) })
}

// All reads the values under a prefix in a transaction of its own.
func All[T any](db *DB, bucket, prefix string) (values []T, err error) {
	err = db.View(func(tx Tx) error {
		values, err = List[T](tx, bucket, prefix)
		return err
	})
	return values, err
}
