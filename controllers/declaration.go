package controllers

import (
	"bytes"
	"slices"
	"sync"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/catalog"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

// writerReferences are the Secrets and ConfigMaps that a writer takes values from, each once.
func writerReferences(spec *v1.PostgresWriterSpec) []reference {
	var all []reference
	add := func(ref keyReference, set bool) {
		if set && !slices.Contains(all, ref.reference) {
			all = append(all, ref.reference)
		}
	}
	for _, column := range spec.Columns {
		if from := column.ValueFrom; from != nil {
			add(either(from.SecretKeyRef, from.ConfigMapKeyRef))
		}
	}
	if spec.Rows != nil {
		add(either(spec.Rows.SecretKeyRef, spec.Rows.ConfigMapKeyRef))
	}
	return all
}

// declare turns a valid spec and its sources into rows.
func declare(w *v1.PostgresWriter, table catalog.TableName, from sources) (declared.Declaration, error) {
	spec := &w.Spec
	d := declared.Declaration{Table: table, Key: spec.Key, InsertOnly: spec.InsertOnly}
	for _, column := range spec.Columns {
		value, err := declareColumn(w, column, from)
		if err != nil {
			return d, err
		}
		d.Columns = append(d.Columns, value)
	}
	for _, lookup := range spec.Lookups {
		d.Lookups = append(d.Lookups, declared.Lookup{Column: lookup.Column, By: lookup.By})
	}
	if spec.Output != nil {
		d.Output = &declared.Output{Columns: spec.Output.Columns, Public: spec.Output.ConfigMapName != ""}
	}
	var err error
	if spec.Rows != nil {
		d.Document, err = declareRows(spec.Rows, from)
	}
	return d, err
}

var generators = map[v1.Generated]declared.Generator{
	v1.GeneratedInsertTime: declared.InsertTime, v1.GeneratedWriteTime: declared.WriteTime, v1.GeneratedUUID: declared.UUID,
}

func declareColumn(w *v1.PostgresWriter, column v1.Column, from sources) (declared.Column, error) {
	d := declared.Column{Name: column.Name, Value: rows.Value{Null: column.IsNull}}
	if column.Value != nil {
		d.Value.Text = *column.Value
	}
	source := column.ValueFrom
	if source == nil {
		return d, nil
	}
	switch source.Identity {
	case v1.IdentityNamespacedName:
		d.Value.Text = w.Namespace + "/" + w.Name
	case v1.IdentityNamespace:
		d.Value.Text = w.Namespace
	case v1.IdentityName:
		d.Value.Text = w.Name
	}
	d.Generator = generators[source.Generated]
	ref, set := either(source.SecretKeyRef, source.ConfigMapKeyRef)
	if !set {
		return d, nil
	}
	text, err := from.text(ref)
	d.Value.Text, d.File, d.Secret = text, true, ref.kind == secretKind
	return d, err
}

// largeParse lets one document at a time take more memory than parseFootprint has guessed. A syntax tree may briefly take
// 200 times the size of its text, and aliases or select may make a million values of a few kilobytes.
var largeParse sync.Mutex

func parse(text []byte, options rows.Options) ([]rows.Row, error) {
	mayHaveAliases := options.Format == rows.YAML && bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*')
	if len(text)*max(len(options.Select), 1) > 32<<10 || mayHaveAliases {
		largeParse.Lock()
		defer largeParse.Unlock()
	}
	return rows.Parse(text, options)
}
