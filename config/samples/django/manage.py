"""A Django project in one file: the admin site, on the database in DATABASE_URL.

    python3 manage.py migrate              Django's own migrations make the tables
    python3 manage.py visit USER PASSWORD  logs in, and opens the lists of users and groups
"""

import logging
import os
import secrets
import sys

import django
from django.conf import settings
from django.core.management import execute_from_command_line
from psycopg2.extensions import parse_dsn

database = parse_dsn(os.environ["DATABASE_URL"])
settings.configure(
    SECRET_KEY=secrets.token_hex(),
    ALLOWED_HOSTS=["testserver"],
    ROOT_URLCONF=__name__,
    USE_TZ=True,
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": database.pop("dbname"), "OPTIONS": database}},
    INSTALLED_APPS=["django.contrib." + app for app in ("admin", "auth", "contenttypes", "messages", "sessions")],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[{
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": [
            "django.template.context_processors.request",
            "django.contrib.auth.context_processors.auth",
            "django.contrib.messages.context_processors.messages",
        ]},
    }],
    STATIC_URL="/static/",
)
django.setup()

# These need the settings.
from django.contrib import admin
from django.test import Client
from django.urls import path

urlpatterns = [path("admin/", admin.site.urls)]


def visit(user, password):
    logging.disable(logging.WARNING)
    browser = Client()
    # A login that succeeds redirects.
    if browser.post("/admin/login/", {"username": user, "password": password}).status_code != 302:
        return f"{user}: login refused"
    pages = (f"{name}s {browser.get(f'/admin/auth/{name}/').reason_phrase}" for name in ("user", "group"))
    return f"{user}: logged in, " + ", ".join(pages)


if sys.argv[1:2] == ["visit"]:
    print(visit(*sys.argv[2:]))
else:
    execute_from_command_line()
