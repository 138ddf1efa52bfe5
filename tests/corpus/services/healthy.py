"""A job that does its work and ends well; and an application for gunicorn."""


def application(environment, respond):
    respond("200 OK", [])
    return [b"well\n"]


if __name__ == "__main__":
    print(sum(range(100000)))
