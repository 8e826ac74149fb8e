program_sources += files(
  'about.c',
  'alert_flag.c',
  'bench/bench.c',
  'bench/cases.c',
  'bench/export.c',
  'bench/literals.c',
  'bench/measure.c',
  'bench/options.c',
  'bench/panels.c',
  'bench/payloads.c',
  'bench/phrases.c',
  'bench/plot.c',
  'bench/report.c',
  'bench/sample.c',
  'bench/table.c',
  'config.c',
  'console.c',
  'control/commands.c',
  'control/server.c',
  'control/services.c',
  'cpu_list.c',
  'data_files.c',
  'encoding.c',
  'explain.c',
  'explain_inputs.c',
  'explain_sources.c',
  'explain_text.c',
  'figures.c',
  'file_filter.c',
  'file_run.c',
  'filter_flags.c',
  'flag_checks.c',
  'flag_table.c',
  'flags.c',
  'host_usage.c',
  'inspector.c',
  'json_file.c',
  'keyword_page.c',
  'ledger.c',
  'live/burst.c',
  'live/channel.c',
  'live/crew.c',
  'live/intake.c',
  'live/layout.c',
  'live/live_run.c',
  'live/relay.c',
  'live/shift.c',
  'live/watch.c',
  'monitor/recent_alerts.c',
  'monitor/vitals.c',
  'notices.c',
  'placement.c',
  'progress.c',
  'turns.c',
  'rule_archive.c',
  'rule_files.c',
  'rule_profile.c',
  'rule_reasons.c',
  'run.c',
  'settings_file.c',
  'settings_texts.c',
  'shard.c',
  'signals.c',
  'snort/conf.c',
  'snort/import.c',
  'snort/lua.c',
  'snort/lua_globals.c',
  'snort/outputs.c',
  'snort/variables.c',
  'state_files.c',
  'stats.c',
  'summary_json.c',
  'summary_text.c',
  'team.c',
  'text_file.c',
  'threading_section.c',
  'totals.c',
  'unused.c',
  'yaml_loader.c',
)
program_sources += custom_target(
  'starter_rules',
  input: starter_rules,
  output: 'starter_rules.c',
  command: [python, files('../../tools/embed_rules.py'), '@INPUT@'],
  capture: true,
)
program_deps += [dependency('jansson'), dependency('yaml-0.1')]

maxminddb = dependency('libmaxminddb', required: get_option('geoip'))
program_deps += maxminddb
program_sources += files(maxminddb.found() ? 'geoip.c' : 'geoip_absent.c')

# The shared libarchive would load libxml2 and ICU into every run; the static one adds only tar.
archive = cc.find_library('archive', has_headers: 'archive.h', static: true, required: false)
program_deps += archive.found() ? archive : dependency('libarchive')

prefix = get_option('prefix')
build_facts = [
  '-DNIDSD_COMPILER="@0@ @1@"'.format(cc.get_id(), cc.version()),
  '-DNIDSD_PREFIX="@0@"'.format(prefix),
  '-DNIDSD_SYSCONFDIR="@0@"'.format(prefix / get_option('sysconfdir')),
  '-DNIDSD_LOCALSTATEDIR="@0@"'.format(prefix / get_option('localstatedir')),
  '-DNIDSD_DATADIR="@0@"'.format(prefix / get_option('datadir')),
]
foreach name : back_ends
  build_facts += '-DNIDSD_HAVE_' + name.to_upper()
endforeach

# All of the program but main(), so that tests can link its parts.
program = static_library(
  'program',
  program_sources,
  c_args: build_facts,
  dependencies: [core_dep, program_deps],
)
program_dep = declare_dependency(link_with: program, dependencies: [core_dep, program_deps])
