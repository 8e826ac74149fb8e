starter_rules = files('credentials.rules', 'scans.rules', 'tunnels.rules', 'web.rules')
