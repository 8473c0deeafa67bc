DO $$ DECLARE g record; BEGIN
  FOR g IN SELECT a.privilege_type AS privilege, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS role
    FROM pg_class c, aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) AS a
    WHERE c.oid = 'postgreswriter.claims'::regclass AND a.privilege_type IN ('SELECT', 'INSERT', 'DELETE')
  LOOP
    EXECUTE format('GRANT %s ON postgreswriter.history TO %s; GRANT SELECT ON postgreswriter.history_id_seq TO %2$s', g.privilege, g.role);
  END LOOP;
END $$;
