starter_rules = files('credentials.rules', 'scans.rules', 'tunnels.rules', 'web.rules')
shipped_scripts = files(
  'baseline.lua',
  'beacons.lua',
  'floods.lua',
  'scans.lua',
)
