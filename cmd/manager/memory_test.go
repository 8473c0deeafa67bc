package main

import (
	"math"
	"os"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestTheContainersLimitSetsGosLimitAndTheBudget(t *testing.T) {
	const mebibyte, none = 1 << 20, math.MaxInt64
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for name, c := range map[string]struct {
		limit, goLimit string
		// atStart is what the runtime has made of goLimit.
		atStart, heap, budget int64
	}{
		"as the kubelet gives it": {"805306368", "", none, 512 * mebibyte, 384 * mebibyte},
		"as a person does":        {"3Gi", "", none, 2048 * mebibyte, 1536 * mebibyte},
		"not known":               {"", "", none, none, 0},
		"a lower GOMEMLIMIT":      {"3Gi", "400MiB", 400 * mebibyte, 400 * mebibyte, 300 * mebibyte},
		"GOMEMLIMIT off":          {"3Gi", "off", none, none, 1536 * mebibyte},
		"GOMEMLIMIT alone":        {"", "1GiB", 1024 * mebibyte, 1024 * mebibyte, 512 * mebibyte},
	} {
		s, err := readSettings(invoke(t, "MEMORY_LIMIT="+c.limit, "GOMEMLIMIT="+c.goLimit))
		require.NoError(t, err)
		debug.SetMemoryLimit(c.atStart)
		require.Equal(t, c.budget, s.memory.apply(), name)
		require.Equal(t, c.heap, debug.SetMemoryLimit(-1), name)
	}
}

func TestAMemoryLimitWithoutItsUnitIsRefused(t *testing.T) {
	for _, text := range []string{"512", "512m", "512MB", "-1Gi"} {
		_, err := readSettings(invoke(t, "MEMORY_LIMIT="+text))
		require.ErrorContains(t, err, "such as 512Mi", text)
	}
}

func TestThePodTellsTheManagerItsLimitAndLeavesGosToIt(t *testing.T) {
	var deployment appsv1.Deployment
	text, err := os.ReadFile("../../config/manager/manager.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &deployment))
	variables := map[string]*corev1.EnvVarSource{}
	for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
		variables[variable.Name] = variable.ValueFrom
	}
	require.NotContains(t, variables, "GOMEMLIMIT")
	require.Equal(t, &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory"}},
		variables["MEMORY_LIMIT"])
}
