"""What the suites on Kerberos and TLS share."""

from harness.database import Database


def listed(options):
    return ", ".join(f"{name} '{value}'" for name, value in options.items() if value is not None)


def create_server(db: Database, wrapper, options, login=None, name="s"):
    db.execute(f"""CREATE SERVER {name} FOREIGN DATA WRAPPER hivefed_{wrapper}
                       OPTIONS ({listed(options)})""")
    if login:
        map_role(db, "CURRENT_USER", login, name)


def map_role(db: Database, role, login, server="s"):
    db.execute(f"""DROP USER MAPPING IF EXISTS FOR {role} SERVER {server};
                   CREATE USER MAPPING FOR {role} SERVER {server} OPTIONS ({listed(login)})""")


def new_reader(db: Database, login=None, server="s"):
    """A session of a new ordinary role that may use the server and its tables. See its .role."""
    role = db.create_role()
    db.execute(f"""GRANT USAGE ON FOREIGN SERVER {server} TO {role};
                   GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}""")
    if login:
        map_role(db, role, login, server)
    session = db.connect(role)
    session.role = role
    return session


def whole_text(error):
    parts = error.message_primary, error.message_detail, error.message_hint, error.context
    return "\n".join(filter(None, parts))
