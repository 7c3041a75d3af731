package linkstore

import (
	"slices"
	"strings"

	"hoplink/internal/base/named"
	"hoplink/internal/base/text"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// A link has a pointer for each of its tags, and one for its external id. They change in the link's own transaction.
// A pointer's sort key is the link's place in the order of creation, and then the link's name, so it has nothing to decode.
//
// A tag's pointer goes with the tag. That of an external id stays until the link is erased, because the link's clicks go on
// carrying the id, and an erasure by that id must find them.

const (
	tagPointerPrefix      = "tag#"
	externalPointerPrefix = "external#"
	// maxFormerPointers keeps an erasure within one transaction.
	maxFormerPointers = 10
)

func tagPartition(teamID, tag string) string {
	const longest = 1000 // No tag is so long, but one that is asked for may be.
	return tagPointerPrefix + teamID + "#" + text.Cut(named.Fold(tag), longest)
}

func externalPartition(teamID, externalID string) string {
	return externalPointerPrefix + table.Hash(teamID, externalID)
}

func pointerSort(l *link.Link) string { return PlaceOf(l) + " " + l.Key() }

// pointersOf returns the pointers of a link's tags and external id. That of a tag holds the tag as the link spells it.
func pointersOf(l *link.Link) (pointers []table.Item) {
	add := func(partition, spelling string) {
		key := table.Key{Partition: partition, Sort: pointerSort(l)}
		if !slices.ContainsFunc(pointers, func(other table.Item) bool { return other.Key == key }) {
			pointers = append(pointers, table.NewItem(key, []byte(spelling)))
		}
	}
	for _, tag := range l.Tags {
		add(tagPartition(l.Team.ID, tag), tag)
	}
	if l.ExternalID != "" {
		add(externalPartition(l.Team.ID, l.ExternalID), "")
	}
	return pointers
}

// movePointers returns the writes that keep the pointers true when one link is stored in place of another.
// It notes in the new one which pointers stay behind.
func movePointers(before, after *link.Link) (writes []table.Write) {
	had, has := pointersOf(before), pointersOf(after)
	for _, pointer := range has {
		isSame := func(old table.Item) bool { return old.Key == pointer.Key && slices.Equal(old.Data, pointer.Data) }
		if !slices.ContainsFunc(had, isSame) {
			writes = append(writes, table.Put(pointer, table.AnyVersion))
		}
		after.FormerPointers = slices.DeleteFunc(slices.Clone(after.FormerPointers), func(former string) bool {
			return formerKey(former) == pointer.Key
		})
	}
	for _, old := range had {
		switch {
		case slices.ContainsFunc(has, func(pointer table.Item) bool { return pointer.Key == old.Key }):
		case strings.HasPrefix(old.Partition, externalPointerPrefix):
			after.FormerPointers = append(slices.Clip(after.FormerPointers), old.Partition+" "+old.Sort)
		default:
			writes = append(writes, table.Delete(old.Key, table.AnyVersion))
		}
	}
	kept := maxFormerPointers
	if after.Erased {
		kept = 0
	}
	for ; len(after.FormerPointers) > kept; after.FormerPointers = after.FormerPointers[1:] {
		writes = append(writes, table.Delete(formerKey(after.FormerPointers[0]), table.AnyVersion))
	}
	return writes
}

func formerKey(former string) table.Key {
	partition, sort, _ := strings.Cut(former, " ")
	return table.Key{Partition: partition, Sort: sort}
}

// HasExternalID reports whether a link has an external id, or whether that was the last one of a tombstone's link.
func HasExternalID(l *link.Link, externalID string) bool {
	if !l.IsTombstone() || len(l.FormerPointers) == 0 {
		return l.ExternalID == externalID
	}
	return formerKey(l.FormerPointers[len(l.FormerPointers)-1]).Partition == externalPartition(l.Team.ID, externalID)
}

// DropPointers returns the writes that remove the pointers of a deleted link's external ids, once another link has its name.
func DropPointers(deleted link.Link) []table.Write {
	deleted.Tags = nil // Their pointers went with the deletion.
	return movePointers(&deleted, &link.Link{FormerPointers: deleted.FormerPointers, Erased: true})
}
