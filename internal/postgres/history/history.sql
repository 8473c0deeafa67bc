CREATE TABLE postgreswriter.history (
  id bigint GENERATED ALWAYS AS IDENTITY, changed_at timestamptz NOT NULL DEFAULT now(),
  connection text COLLATE "C", kept_for interval NOT NULL,
  cluster text NOT NULL, namespace text NOT NULL, name text NOT NULL, generation bigint NOT NULL,
  cause text NOT NULL, action text NOT NULL, table_schema text NOT NULL, table_name text NOT NULL,
  row_key text, key jsonb, columns text[] NOT NULL, old_values jsonb, new_values jsonb,
  PRIMARY KEY (connection, changed_at, id));
