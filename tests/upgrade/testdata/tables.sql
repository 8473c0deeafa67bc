CREATE TABLE students (id text PRIMARY KEY, name text, age integer, country text);
CREATE TABLE flags (name text PRIMARY KEY, enabled boolean NOT NULL, rollout numeric(5,2));
CREATE TABLE plans (
  id serial PRIMARY KEY, code text NOT NULL UNIQUE, price numeric(8,2), limits jsonb, tags text[], note text, updated_at timestamptz);
CREATE TABLE features (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, plan_id int NOT NULL REFERENCES plans ON DELETE CASCADE, name text NOT NULL,
  since date, quota int, UNIQUE (plan_id, name));
CREATE TABLE clients (id uuid PRIMARY KEY, name text NOT NULL UNIQUE, secret text, logo bytea, created_at timestamptz);
CREATE TABLE tokens (token text PRIMARY KEY, scope text);
CREATE TABLE settings (name text PRIMARY KEY, value text);

-- The application's rows, some of which writers adopt.
INSERT INTO students VALUES ('shop/returning', 'old', 1, 'peru'), ('staff', 'kim', 50, 'korea');
INSERT INTO settings VALUES ('managed', 'old'), ('taken', 'old'), ('observed', 'old');
