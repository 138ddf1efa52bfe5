// A service whose settings lack a section.
function listen(settings) {
	return settings.server.port;
}

listen({});
