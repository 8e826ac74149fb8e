datadir = get_option('datadir')
sysconfdir = get_option('prefix') / get_option('sysconfdir')
own_data = datadir / 'nidsd'
docdir = datadir / 'doc/nidsd'
places = {
  'bindir': get_option('prefix') / get_option('bindir'),
  'docdir': get_option('prefix') / docdir,
  'sysconfdir': sysconfdir,
  'version': meson.project_version(),
  'FLAGS': '@FLAGS@',
}

manual = configure_file(input: 'manual/nidsd.8.in', output: 'nidsd.8.in', configuration: places)
described = [
  ['man', manual, 'nidsd.8', get_option('mandir') / 'man8'],
  ['bash', 'manual/completion.bash.in', 'nidsd', datadir / 'bash-completion/completions'],
  ['zsh', 'manual/completion.zsh.in', '_nidsd', datadir / 'zsh/site-functions'],
]
foreach page : described
  custom_target(
    input: ['manual/fill.py', '../src/daemon/flags/flag_table.c', page[1]],
    output: page[2],
    command: [python, '@INPUT0@', page[0], '@INPUT1@', '@INPUT2@'],
    capture: true,
    install: true,
    install_dir: page[3],
  )
endforeach

configure_file(
  input: 'systemd/nidsd.service.in',
  output: 'nidsd.service',
  configuration: places,
  install_dir: 'lib/systemd/system',
)
install_data('systemd/sysusers.conf', rename: 'nidsd.conf', install_dir: 'lib/sysusers.d')
install_data('systemd/tmpfiles.conf', rename: 'nidsd.conf', install_dir: 'lib/tmpfiles.d')
install_data('systemd/af-xdp.conf', 'systemd/dpdk.conf', install_dir: own_data / 'systemd')

# An operator edits these two, so they are written only where they are missing.
foreach source, target : {'nidsd.yaml': 'nidsd/nidsd.yaml', 'logrotate': 'logrotate.d/nidsd'}
  meson.add_install_script(python, files('install_settings.py', source), sysconfdir / target)
endforeach
install_data('nidsd.yaml', install_dir: own_data)

install_data(starter_rules + shipped_scripts, install_dir: own_data / 'rules')
install_subdir('prometheus', install_dir: own_data)

# Under this name, nidsd tells suricata-update which of Suricata's rule sets it takes.
install_symlink(
  'suricata',
  pointing_to: places['bindir'] / 'nidsd',
  install_dir: get_option('libexecdir') / 'nidsd',
)

install_data('../README.md', '../SECURITY.md', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_subdir('../tools/examples', install_dir: docdir)
