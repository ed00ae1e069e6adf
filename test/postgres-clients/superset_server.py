"""Sets up an empty Superset with one admin, and serves it: superset_server.py PORT."""

import sys

import wtforms_json
from flask_migrate import upgrade
from superset.app import create_app

# conda-forge pairs WTForms 3 with a WTForms-JSON whose patch breaks every form, so nobody could sign in.
wtforms_json.init = lambda: None

app = create_app()
with app.app_context():
    from superset import appbuilder, security_manager

    upgrade()
    appbuilder.add_permissions(update_perms=True)
    security_manager.sync_role_definitions()
    security_manager.add_user("admin", "A", "A", "admin@example.com", security_manager.find_role("Admin"), "admin")

app.run("127.0.0.1", int(sys.argv[1]))
