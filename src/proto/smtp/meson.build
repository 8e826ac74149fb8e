core_sources += files(
  'commands.c',
  'content.c',
  'eve.c',
  'fields.c',
  'headers.c',
  'message.c',
  'mime.c',
  'parameters.c',
  'replies.c',
  'smtp.c',
  'transaction.c',
  'urls.c',
)
