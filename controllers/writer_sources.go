package controllers

import (
	"context"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
)

// maxSourceBytes is what a Secret or ConfigMap holds.
const maxSourceBytes = 1 << 20

// readWriterSources keeps only the keys that the writer names, each once. It returns their size too.
func (c cluster) readWriterSources(ctx context.Context, w *v1.PostgresWriter, memory *passMemory) (read sources, size int64, err error) {
	references, uses, document := writerReferences(&w.Spec), columnKeys(&w.Spec), documentKey(&w.Spec)
	read = sources{data: map[reference]map[string][]byte{}, texts: map[keyReference]string{}}
	inRow := 0
	read.version, err = c.eachSource(ctx, w, references, func(ref reference, data map[string][]byte) error {
		read.data[ref] = map[string][]byte{}
		for key, value := range data {
			at := keyReference{ref, key}
			if at == document {
				read.data[ref][key], size = value, size+int64(len(value))
			}
			if uses[at] > 0 {
				read.texts[at], size, inRow = string(value), size+int64(len(value)), inRow+uses[at]*len(value)
			}
		}
		// With a document, only binding can tell how many rows take the columns.
		if w.Spec.Rows == nil && inRow > declared.MaxDeclaredBytes {
			return declared.TooLarge()
		}
		if size <= maxSourceBytes {
			return nil
		}
		// Asking for the unread sources now spares the writer a wait for each of them.
		return memory.reserve(size + int64(len(references)-len(read.data))*maxSourceBytes)
	})
	return read, size, err
}

// columnKeys counts, for each key, the columns that read it.
func columnKeys(spec *v1.PostgresWriterSpec) map[keyReference]int {
	uses := map[keyReference]int{}
	for _, column := range spec.Columns {
		if column.ValueFrom == nil {
			continue
		}
		ref, set := either(column.ValueFrom.SecretKeyRef, column.ValueFrom.ConfigMapKeyRef)
		if set {
			uses[ref]++
		}
	}
	return uses
}

// documentKey is empty unless the rows are in a Secret or ConfigMap.
func documentKey(spec *v1.PostgresWriterSpec) (ref keyReference) {
	if spec.Rows != nil {
		ref, _ = either(spec.Rows.SecretKeyRef, spec.Rows.ConfigMapKeyRef)
	}
	return ref
}

// documentFootprint is the parseFootprint of the writer's rows, wherever they are.
func documentFootprint(spec *v1.PostgresWriterSpec, from sources) int64 {
	if spec.Rows == nil {
		return 0
	}
	ref := documentKey(spec)
	return parseFootprint(spec.Rows.YAML) + parseFootprint(spec.Rows.CSV) + parseFootprint(from.data[ref.reference][ref.key])
}
