"""A real OpenID Connect provider, Django OAuth Toolkit, on loopback.

`python -m` this with a folder, the descriptor of a listening socket, and the app's callback.
Anyone signs in by typing an address; one that starts with "unconfirmed" is not verified.
"""

import os
import socket
import sys

CLIENT_ID, CLIENT_SECRET = "autodecision", "a-secret-for-this-test-only"
urlpatterns = []


def configure(folder):
    import django
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa
    from django.conf import settings

    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    apps = [f"django.contrib.{each}" for each in ("auth", "contenttypes", "sessions")]
    settings.configure(
        SECRET_KEY=CLIENT_SECRET * 2,
        ALLOWED_HOSTS=["localhost"],
        ROOT_URLCONF=__name__,
        LOGIN_URL="/login",
        INSTALLED_APPS=[*apps, "oauth2_provider"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/op.db"}},
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": pem.decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": {"openid": "Sign-in", "email": "Email address"},
        },
    )
    django.setup()


def claims(_, request):
    email = request.user.email
    return {"email": email, "email_verified": not email.startswith("unconfirmed")}


def log_in(request):
    from django.contrib.auth import login, models
    from django.http import HttpResponse, HttpResponseRedirect

    if request.method == "GET":
        icon = '<link rel="icon" href="data:,">'
        return HttpResponse(f'{icon}<form method="post"><input name="email"></form>')
    email = request.POST["email"]
    login(request, models.User.objects.get_or_create(username=email, email=email)[0])
    return HttpResponseRedirect(request.GET["next"])


def serve(folder, descriptor, callback):
    configure(folder)
    import uvicorn
    from django.core.asgi import get_asgi_application
    from django.core.management import call_command
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    call_command("migrate", verbosity=0)
    OAuth2Validator.get_additional_claims = claims
    urlpatterns.extend([path("login", log_in), path("o/", include("oauth2_provider.urls"))])
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris=callback,
        skip_authorization=True,
    )
    print("ready", flush=True)
    config = uvicorn.Config(get_asgi_application(), lifespan="off", log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=os.dup(int(descriptor)))])


if __name__ == "__main__":
    serve(*sys.argv[1:])
