package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// invoke leaves only the given variables of ours (NAME=value) in the environment, and returns the other words.
func invoke(t *testing.T, words ...string) (args []string) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") || name == "DATABASE_URL" {
			t.Setenv(name, "")
		}
	}
	for _, name := range fromEnvironment {
		t.Setenv(variableOf(name), "")
	}
	for _, word := range words {
		if name, value, assigns := strings.Cut(word, "="); assigns && !strings.HasPrefix(word, "-") {
			t.Setenv(name, value)
		} else {
			args = append(args, word)
		}
	}
	return args
}

func TestWithoutSettingsThereIsNoDefaultConnection(t *testing.T) {
	s, err := readSettings(invoke(t))
	require.NoError(t, err)
	require.Nil(t, s.controllers.Default)
	require.Empty(t, s.controllers.AllowedFinalizers)
	require.Equal(t, 16, s.controllers.Workers)
}

func TestAFlagWinsOverItsVariable(t *testing.T) {
	s, err := readSettings(invoke(t, "CLUSTER_ID=old\n", "MAX_CONCURRENT_RECONCILES=many", "--max-concurrent-reconciles=6",
		"ALLOWED_FINALIZERS=a.example/x", "--allowed-finalizers= b.example/y, c.example/z,",
		"DATABASE_URL=postgres://app@localhost/app", "DEFAULT_CONNECTION_DELETION_TIMEOUT=30m"))
	require.NoError(t, err)
	require.Equal(t, "old", s.controllers.ClusterID)
	require.Equal(t, 6, s.controllers.Workers)
	require.Equal(t, []string{"b.example/y", "c.example/z"}, s.controllers.AllowedFinalizers)
	require.Equal(t, 30*time.Minute, s.defaultDeletionTimeout)
	require.NotNil(t, s.controllers.Default)
}

func TestEachVariableDoesWhatItsFlagDoes(t *testing.T) {
	values := map[string]string{
		"cluster-id": "blue", "max-concurrent-reconciles": "3", "allowed-finalizers": "a.example/x", "zap-log-level": "debug",
		"default-connection-tables": "flags.*", "default-connection-namespaces": "billing", "default-connection-deletion-timeout": "1h",
		"memory-limit": "1Gi", "default-connection-history": "2160h", "default-connection-interval": "12h",
	}
	read := func(words ...string) *settings {
		s, err := readSettings(invoke(t, words...))
		require.NoError(t, err)
		return s
	}
	for _, name := range fromEnvironment {
		byVariable := read(variableOf(name) + "=" + values[name])
		require.NotEqual(t, read(), byVariable, name)
		require.Equal(t, read("--"+name+"="+values[name]), byVariable, name)
	}
}
