package controllers

import (
	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

func declareRows(source *v1.RowSource, from sources) (*postgres.Document, error) {
	options := rows.Options{Format: rows.YAML, NullValues: source.NullValues}
	for _, selection := range source.Select {
		options.Select = append(options.Select, rows.Selection{From: selection.From, To: selection.To})
	}
	where, text := "spec.rows.yaml", []byte(source.YAML)
	if source.CSV != "" {
		where, text, options.Format = "spec.rows.csv", []byte(source.CSV), rows.CSV
	}
	ref, referenced := either(source.SecretKeyRef, source.ConfigMapKeyRef)
	if referenced {
		var err error
		if options.Format, err = formatOf(source, ref); err != nil {
			return nil, err
		}
		if text, err = from.value(ref); err != nil {
			return nil, err
		}
		where, options.Secret = ref.String(), ref.kind == secretKind
	}
	parsed, err := parse(text, options)
	if err != nil {
		return nil, &failure{reason: v1.ReasonInvalidRows, message: where + ": " + err.Error(), stalled: !referenced}
	}
	return &postgres.Document{Rows: parsed, Secret: options.Secret}, nil
}

func formatOf(source *v1.RowSource, ref keyReference) (rows.Format, error) {
	if source.Format != "" {
		return rows.Format(source.Format), nil
	}
	if format, known := rows.FormatOf(ref.key); known {
		return format, nil
	}
	return "", invalidSpec("the name of %s does not show its format; set spec.rows.format to CSV or YAML", ref)
}
