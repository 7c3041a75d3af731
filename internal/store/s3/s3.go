// Package s3 keeps objects in a bucket.
package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"hoplink/internal/base/problem"
	"hoplink/internal/store/object"
	"hoplink/internal/store/table"
)

// Bucket implements object.Store. An object's version is its ETag.
type Bucket struct {
	client *s3.Client
	name   string
}

// NewClient returns the SDK's client as Hop uses it.
func NewClient(config aws.Config) *s3.Client {
	return s3.NewFromConfig(config, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil                                    // An emulator has no host name for each bucket.
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired // S3 has no checksum of a range.
	})
}

// New returns a bucket.
func New(config aws.Config, name string) *Bucket {
	return &Bucket{client: NewClient(config), name: name}
}

// List implements object.Store.
func (b *Bucket) List(ctx context.Context, prefix string) ([]object.Info, error) {
	objects, _, err := b.list(ctx, prefix)
	return objects, err
}

// Folders implements object.Store.
func (b *Bucket) Folders(ctx context.Context, folder string) ([]string, error) {
	_, folders, err := b.list(ctx, folder)
	slices.Sort(folders)
	return folders, err
}

func (b *Bucket) list(ctx context.Context, prefix string) (objects []object.Info, folders []string, err error) {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, fmt.Errorf("list %s: %w", prefix, err)
		}
		for _, found := range page.Contents {
			objects = append(objects, object.Info{Key: aws.ToString(found.Key), Version: aws.ToString(found.ETag), Size: aws.ToInt64(found.Size)})
		}
		for _, found := range page.CommonPrefixes {
			folders = append(folders, path.Base(aws.ToString(found.Prefix)))
		}
	}
	return objects, folders, nil
}

// Read implements object.Store.
func (b *Bucket) Read(ctx context.Context, of object.Info, offset int64, into []byte) error {
	if len(into) == 0 { // No range can say that.
		return nil
	}
	wanted := fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(into))-1)
	found, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &of.Key, IfMatch: &of.Version, Range: &wanted})
	if err != nil {
		return explain(err, "read", of.Key)
	}
	defer found.Body.Close()
	_, err = io.ReadFull(found.Body, into)
	return problem.Wrap(err, "read %s", of.Key)
}

// Put implements object.Store.
func (b *Bucket) Put(ctx context.Context, key string, data []byte, expected string) (object.Info, error) {
	put := &s3.PutObjectInput{Bucket: &b.name, Key: &key, Body: bytes.NewReader(data), IfMatch: &expected}
	if expected == object.Absent {
		put.IfMatch, put.IfNoneMatch = nil, new("*")
	}
	stored, err := b.client.PutObject(ctx, put)
	if err != nil {
		return object.Info{}, explain(err, "write", key)
	}
	return object.Info{Key: key, Version: aws.ToString(stored.ETag), Size: int64(len(data))}, nil
}

// Delete implements object.Store.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &key})
	return problem.Wrap(err, "delete %s", key)
}

// explain turns S3's three ways of saying that a condition has failed into one. A missing bucket is none of them.
func explain(err error, doing, key string) error {
	var status int
	if response, isResponse := errors.AsType[*awshttp.ResponseError](err); isResponse {
		status = response.HTTPStatusCode()
	}
	refusal, hasCode := errors.AsType[smithy.APIError](err)
	if status == http.StatusPreconditionFailed || status == http.StatusConflict || hasCode && refusal.ErrorCode() == "NoSuchKey" {
		return table.ErrConflict
	}
	return fmt.Errorf("%s %s: %w", doing, key, err)
}
