program_sources += files(
  'account.c',
  'common/calendar.c',
  'common/community_id.c',
  'common/file_needs.c',
  'common/names.c',
  'common/rule_texts.c',
  'common/sensor_name.c',
  'destinations/appending.c',
  'destinations/destination.c',
  'destinations/file.c',
  'destinations/log_file.c',
  'destinations/receiver.c',
  'destinations/series.c',
  'destinations/stdout.c',
  'destinations/stream.c',
  'destinations/syslog.c',
  'destinations/unix_socket.c',
  'eve/alert.c',
  'eve/anomaly.c',
  'eve/drop.c',
  'eve/eve.c',
  'eve/file.c',
  'eve/flow.c',
  'eve/header.c',
  'eve/notice.c',
  'eve/stats.c',
  'eve/transaction.c',
  'eve/variables.c',
  'eve/xff.c',
  'fast.c',
  'format.c',
  'framing.c',
  'logger.c',
  'logs.c',
  'pcap/packet_log.c',
  'pcap/pcap_file.c',
  'pcap/pcap_log.c',
  'pcap/pcap_log_files.c',
  'record_queue.c',
  'section.c',
  'sniffer/link.c',
  'sniffer/network.c',
  'sniffer/packet_text.c',
  'sniffer/transport.c',
  'snort/csv.c',
  'snort/fast.c',
  'snort/full.c',
  'snort/text.c',
  'snort/unified2.c',
  'stores/file_store.c',
  'stores/store.c',
  'stores/store_folder.c',
  'stores/tls_store.c',
  'writer.c',
  'zeek/catalogue.c',
  'zeek/destination.c',
  'zeek/escape.c',
  'zeek/format.c',
  'zeek/header.c',
  'zeek/log.c',
  'zeek/render.c',
)

output_features = ''

sqlite = dependency('sqlite3', version: '>= 3.38', required: get_option('sqlite'))
program_sources += files('sqlite/format.c')
if sqlite.found()
  output_features += ' SQLITE'
  program_deps += sqlite
  program_sources += files('sqlite/database.c', 'sqlite/destination.c', 'sqlite/schema.c')
else
  program_sources += files('sqlite/absent.c')
endif

# Only its header: the library is loaded by the runs that use it.
rdkafka = dependency('rdkafka', version: '>= 1.6', required: get_option('kafka'))
program_sources += files('kafka/format.c')
if rdkafka.found()
  output_features += ' KAFKA'
  program_deps += [rdkafka.partial_dependency(compile_args: true, includes: true), dependency('dl')]
  program_sources += files('kafka/destination.c', 'kafka/library.c', 'kafka/properties.c')
else
  program_sources += files('kafka/absent.c')
endif
