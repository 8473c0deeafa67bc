CREATE TABLE postgreswriter.format (version int PRIMARY KEY, id uuid NOT NULL DEFAULT gen_random_uuid());
CREATE TABLE postgreswriter.targets (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, table_schema text NOT NULL, table_name text NOT NULL, table_oid bigint NOT NULL, epoch text NOT NULL, row_columns jsonb NOT NULL, key_columns jsonb NOT NULL);
CREATE TABLE postgreswriter.holders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, cluster text NOT NULL, namespace text NOT NULL, name text NOT NULL, uid text NOT NULL, target_id bigint NOT NULL, secret_key boolean NOT NULL);
CREATE INDEX ON postgreswriter.holders (name, namespace, cluster);
CREATE INDEX ON postgreswriter.holders (target_id);
CREATE TABLE postgreswriter.claims (target_id bigint, row_key text COLLATE "C", match_key text NOT NULL, holder_id bigint NOT NULL, origin text NOT NULL, PRIMARY KEY (target_id, row_key));
CREATE INDEX ON postgreswriter.claims (holder_id);
