package sandbox

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
)

// Django is the path of a Python that has Django and its PostgreSQL driver, which it installs first if need be.
func Django(ctx context.Context) (string, error) {
	python, found := searchDjango(ctx)
	if found {
		return python, nil
	}
	err := installFromConda(ctx, "django-5.2", "django=5.2", "psycopg2")
	if python, found = searchDjango(ctx); found {
		return python, nil
	}
	return "", errors.Join(errors.New("no python3 with Django and psycopg2 found: install them "+
		"(apt-get install python3-django python3-psycopg2), or install micromamba, with which the sandbox fetches them"), err)
}

func searchDjango(ctx context.Context) (string, bool) {
	candidates := []string{"python3"}
	for _, dir := range installed("django-*") {
		candidates = append(candidates, filepath.Join(dir, "python3"))
	}
	for _, candidate := range candidates {
		python, err := exec.LookPath(candidate)
		if err == nil && exec.CommandContext(ctx, python, "-c", "import django, psycopg2").Run() == nil {
			return python, true
		}
	}
	return "", false
}
