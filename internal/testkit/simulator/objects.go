package simulator

import (
	"context"
	"fmt"
	"slices"

	"hoplink/internal/store/object"
)

// objectPort is an instance's way to the archive's bucket.
type objectPort struct{ from *Instance }

func (p objectPort) List(ctx context.Context, prefix string) ([]object.Info, error) {
	list := func() ([]object.Info, error) { return p.from.world.Objects.List(ctx, prefix) }
	return call[[]object.Info]{label: "objects list " + prefix, effect: list}.send(ctx, p.from)
}

func (p objectPort) Folders(ctx context.Context, folder string) ([]string, error) {
	list := func() ([]string, error) { return p.from.world.Objects.Folders(ctx, folder) }
	return call[[]string]{label: "objects folders " + folder, effect: list}.send(ctx, p.from)
}

func (p objectPort) Read(ctx context.Context, of object.Info, offset int64, into []byte) error {
	data := make([]byte, len(into)) // A call can outlast its caller, who is then free to use the memory again.
	read := func() ([]byte, error) { return data, p.from.world.Objects.Read(ctx, of, offset, data) }
	found, err := call[[]byte]{label: fmt.Sprint("objects read ", of.Key, " ", offset), effect: read}.send(ctx, p.from)
	copy(into, found)
	return err
}

func (p objectPort) Put(ctx context.Context, key string, data []byte, expected string) (object.Info, error) {
	data = slices.Clone(data)
	put := func() (object.Info, error) { return p.from.world.Objects.Put(ctx, key, data, expected) }
	return call[object.Info]{label: "objects put " + key, isWrite: true, isRepeatable: true, effect: put}.send(ctx, p.from)
}

func (p objectPort) Delete(ctx context.Context, key string) error {
	remove := func() (struct{}, error) { return struct{}{}, p.from.world.Objects.Delete(ctx, key) }
	_, err := call[struct{}]{label: "objects delete " + key, isWrite: true, isRepeatable: true, effect: remove}.send(ctx, p.from)
	return err
}
