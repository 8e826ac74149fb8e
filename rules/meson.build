starter_rules = files('credentials.rules', 'scans.rules', 'tunnels.rules', 'web.rules')
shipped_scripts = files(
  'baseline.lua',
  'beacons.lua',
  'certificates.lua',
  'dns-tunnel.lua',
  'floods.lua',
  'guessing.lua',
  'intel.lua',
  'scans.lua',
)
