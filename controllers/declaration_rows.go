package controllers

import (
	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/fault"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/rows"
)

var (
	dateOrders = map[v1.DateOrder]declared.DateOrder{v1.DateOrderDMY: declared.DayFirst, v1.DateOrderMDY: declared.MonthFirst}
	decimals   = map[v1.DecimalSeparator]declared.DecimalSeparator{
		v1.DecimalPoint: declared.DecimalPoint, v1.DecimalComma: declared.DecimalComma,
	}
)

func declareRows(source *v1.RowSource, from sources) (*declared.Document, error) {
	if err := rows.CheckEncoding(source.Encoding); err != nil {
		return nil, invalidSpec("spec.%v", err)
	}
	options := rows.Options{
		Format: rows.YAML, NullValues: source.NullValues, Encoding: source.Encoding, Header: source.Header, Comment: source.Comment,
	}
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
		if options.Format != rows.CSV && (len(source.Header) > 0 || source.Comment != "") {
			return nil, invalidSpec("spec.rows.header and comment are only for CSV, and the name of %s says YAML; "+
				"remove them, or set spec.rows.format to CSV", ref)
		}
		if text, err = from.value(ref); err != nil {
			return nil, err
		}
		where, options.Secret = ref.String(), ref.kind == secretKind
	}
	document := &declared.Document{
		Secret: options.Secret, Renamed: len(source.Header)+len(source.Select) > 0,
		DateOrder: dateOrders[source.DateOrder], Decimal: decimals[source.DecimalSeparator],
	}
	options.Warn = func(message string) {
		document.Notices = append(document.Notices, fault.Notice{Reason: v1.ReasonAmbiguousValue, Message: where + ": " + message})
	}
	var err error
	if document.Rows, err = parse(text, options); err != nil {
		return nil, &failure{reason: v1.ReasonInvalidRows, message: where + ": " + err.Error(), stalled: !referenced}
	}
	return document, nil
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
