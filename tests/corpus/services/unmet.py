import flask_sqlalchemy

application = flask_sqlalchemy
