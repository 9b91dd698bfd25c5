package agent

func cursor() adapter {
	return adapter{
		name: "cursor", program: "cursor-agent", install: "see cursor.com/cli",
		login:  []string{"CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"},
		launch: func(Spec, Request) launch { return launch{argv: []string{"cursor-agent", "acp"}} },
		acp:    true,
	}
}
