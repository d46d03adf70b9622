from tests.support.gated import study, undisturbed  # noqa: F401
