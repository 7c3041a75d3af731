// Package warehouse is what a warehouse needs besides the archive's clicks:
// the conversions, a daily snapshot of the links, and the tables' columns.
package warehouse

import (
	"strings"

	"github.com/parquet-go/parquet-go"

	"hoplink/internal/analytics/archive"
	"hoplink/internal/base/lists"
)

// Column has its type as Glue spells it.
type Column struct{ Name, Type string }

// ClickColumns returns those of the files under archive.Folder.
func ClickColumns() []Column { return ColumnsOf(parquet.SchemaOf(archive.Row{})) }

// LinkColumns returns those of the files under Folder.
func LinkColumns() []Column { return ColumnsOf(parquet.SchemaOf(Row{})) }

// ConversionColumns returns those of the files under ConversionsFolder.
func ConversionColumns() []Column { return ColumnsOf(parquet.SchemaOf(ConversionRow{})) }

// ColumnsOf returns those of a file.
func ColumnsOf(schema *parquet.Schema) []Column {
	return lists.Convert(schema.Fields(), func(field parquet.Field) Column { return Column{Name: field.Name(), Type: typeOf(field)} })
}

func typeOf(node parquet.Node) string {
	if !node.Leaf() {
		return "array<" + typeOf(node.Fields()[0].Fields()[0]) + ">"
	}
	if strings.HasPrefix(node.Type().String(), "TIMESTAMP") {
		return "timestamp"
	}
	return map[parquet.Kind]string{parquet.Boolean: "boolean", parquet.Int64: "bigint", parquet.ByteArray: "string"}[node.Type().Kind()]
}
