#include "proto/smb/names.h"

static const struct nidsd_smb_code smb1_commands[] = {
    { 0x00, "SMB1_COMMAND_CREATE_DIRECTORY" },
    { 0x01, "SMB1_COMMAND_DELETE_DIRECTORY" },
    { 0x02, "SMB1_COMMAND_OPEN" },
    { 0x03, "SMB1_COMMAND_CREATE" },
    { 0x04, "SMB1_COMMAND_CLOSE" },
    { 0x05, "SMB1_COMMAND_FLUSH" },
    { 0x06, "SMB1_COMMAND_DELETE" },
    { 0x07, "SMB1_COMMAND_RENAME" },
    { 0x08, "SMB1_COMMAND_QUERY_INFORMATION" },
    { 0x09, "SMB1_COMMAND_SET_INFORMATION" },
    { 0x0a, "SMB1_COMMAND_READ" },
    { 0x0b, "SMB1_COMMAND_WRITE" },
    { 0x0c, "SMB1_COMMAND_LOCK_BYTE_RANGE" },
    { 0x0d, "SMB1_COMMAND_UNLOCK_BYTE_RANGE" },
    { 0x0e, "SMB1_COMMAND_CREATE_TEMPORARY" },
    { 0x0f, "SMB1_COMMAND_CREATE_NEW" },
    { 0x10, "SMB1_COMMAND_CHECK_DIRECTORY" },
    { 0x11, "SMB1_COMMAND_PROCESS_EXIT" },
    { 0x12, "SMB1_COMMAND_SEEK" },
    { 0x13, "SMB1_COMMAND_LOCK_AND_READ" },
    { 0x14, "SMB1_COMMAND_WRITE_AND_UNLOCK" },
    { 0x24, "SMB1_COMMAND_LOCKING_ANDX" },
    { 0x25, "SMB1_COMMAND_TRANS" },
    { 0x2b, "SMB1_COMMAND_ECHO" },
    { 0x2c, "SMB1_COMMAND_WRITE_AND_CLOSE" },
    { 0x2d, "SMB1_COMMAND_OPEN_ANDX" },
    { 0x2e, "SMB1_COMMAND_READ_ANDX" },
    { 0x2f, "SMB1_COMMAND_WRITE_ANDX" },
    { 0x32, "SMB1_COMMAND_TRANS2" },
    { 0x33, "SMB1_COMMAND_TRANS2_SECONDARY" },
    { 0x34, "SMB1_COMMAND_FIND_CLOSE2" },
    { 0x71, "SMB1_COMMAND_TREE_DISCONNECT" },
    { 0x72, "SMB1_COMMAND_NEGOTIATE_PROTOCOL" },
    { 0x73, "SMB1_COMMAND_SESSION_SETUP_ANDX" },
    { 0x74, "SMB1_COMMAND_LOGOFF_ANDX" },
    { 0x75, "SMB1_COMMAND_TREE_CONNECT_ANDX" },
    { 0x80, "SMB1_COMMAND_QUERY_INFO_DISK" },
    { 0xa0, "SMB1_COMMAND_NT_TRANS" },
    { 0xa1, "SMB1_COMMAND_NT_TRANS_SECONDARY" },
    { 0xa2, "SMB1_COMMAND_NT_CREATE_ANDX" },
    { 0xa4, "SMB1_COMMAND_NT_CANCEL" },
};

const struct nidsd_smb_names nidsd_smb1_commands = { smb1_commands, NIDSD_COUNT_OF(smb1_commands) };

static const struct nidsd_smb_code smb2_commands[] = {
    { 0x00, "SMB2_COMMAND_NEGOTIATE_PROTOCOL" },
    { 0x01, "SMB2_COMMAND_SESSION_SETUP" },
    { 0x02, "SMB2_COMMAND_SESSION_LOGOFF" },
    { 0x03, "SMB2_COMMAND_TREE_CONNECT" },
    { 0x04, "SMB2_COMMAND_TREE_DISCONNECT" },
    { 0x05, "SMB2_COMMAND_CREATE" },
    { 0x06, "SMB2_COMMAND_CLOSE" },
    { 0x07, "SMB2_COMMAND_FLUSH" },
    { 0x08, "SMB2_COMMAND_READ" },
    { 0x09, "SMB2_COMMAND_WRITE" },
    { 0x0a, "SMB2_COMMAND_LOCK" },
    { 0x0b, "SMB2_COMMAND_IOCTL" },
    { 0x0c, "SMB2_COMMAND_CANCEL" },
    { 0x0d, "SMB2_COMMAND_KEEPALIVE" },
    { 0x0e, "SMB2_COMMAND_FIND" },
    { 0x0f, "SMB2_COMMAND_CHANGE_NOTIFY" },
    { 0x10, "SMB2_COMMAND_GET_INFO" },
    { 0x11, "SMB2_COMMAND_SET_INFO" },
    { 0x12, "SMB2_COMMAND_OPLOCK_BREAK" },
};

const struct nidsd_smb_names nidsd_smb2_commands = { smb2_commands, NIDSD_COUNT_OF(smb2_commands) };

static const struct nidsd_smb_code dialects[] = {
    { 0x0202, "2.02" }, { 0x0210, "2.10" }, { 0x0222, "2.22" },
    { 0x0224, "2.24" }, { 0x02ff, "2.??" }, { 0x0300, "3.00" },
    { 0x0302, "3.02" }, { 0x0310, "3.10" }, { 0x0311, "3.11" },
};

const struct nidsd_smb_names nidsd_smb2_dialects = { dialects, NIDSD_COUNT_OF(dialects) };

static const struct nidsd_smb_code functions[] = {
    { 0x060194, "FSCTL_DFS_GET_REFERRALS" },
    { 0x0601b0, "FSCTL_DFS_GET_REFERRALS_EX" },
    { 0x090000, "FSCTL_REQUEST_OPLOCK_LEVEL_1" },
    { 0x090004, "FSCTL_REQUEST_OPLOCK_LEVEL_2" },
    { 0x090008, "FSCTL_REQUEST_BATCH_OPLOCK" },
    { 0x09000c, "FSCTL_OPLOCK_BREAK_ACKNOWLEDGE" },
    { 0x090010, "FSCTL_OPBATCH_ACK_CLOSE_PENDING" },
    { 0x090014, "FSCTL_OPLOCK_BREAK_NOTIFY" },
    { 0x090018, "FSCTL_LOCK_VOLUME" },
    { 0x09001c, "FSCTL_UNLOCK_VOLUME" },
    { 0x090020, "FSCTL_DISMOUNT_VOLUME" },
    { 0x090028, "FSCTL_IS_VOLUME_MOUNTED" },
    { 0x09002c, "FSCTL_IS_PATHNAME_VALID" },
    { 0x090030, "FSCTL_MARK_VOLUME_DIRTY" },
    { 0x09003b, "FSCTL_QUERY_RETRIEVAL_POINTERS" },
    { 0x09003c, "FSCTL_GET_COMPRESSION" },
    { 0x09004f, "FSCTL_MARK_AS_SYSTEM_HIVE" },
    { 0x090050, "FSCTL_OPLOCK_BREAK_ACK_NO_2" },
    { 0x090054, "FSCTL_INVALIDATE_VOLUMES" },
    { 0x090058, "FSCTL_QUERY_FAT_BPB" },
    { 0x09005c, "FSCTL_REQUEST_FILTER_OPLOCK" },
    { 0x090060, "FSCTL_FILESYSTEM_GET_STATISTICS" },
    { 0x090064, "FSCTL_GET_NTFS_VOLUME_DATA" },
    { 0x090068, "FSCTL_GET_NTFS_FILE_RECORD" },
    { 0x09006f, "FSCTL_GET_VOLUME_BITMAP" },
    { 0x090073, "FSCTL_GET_RETRIEVAL_POINTERS" },
    { 0x090074, "FSCTL_MOVE_FILE" },
    { 0x090078, "FSCTL_IS_VOLUME_DIRTY" },
    { 0x09007c, "FSCTL_GET_HFS_INFORMATION" },
    { 0x090083, "FSCTL_ALLOW_EXTENDED_DASD_IO" },
    { 0x090087, "FSCTL_READ_PROPERTY_DATA" },
    { 0x09008b, "FSCTL_WRITE_PROPERTY_DATA" },
    { 0x09008f, "FSCTL_FIND_FILES_BY_SID" },
    { 0x090097, "FSCTL_DUMP_PROPERTY_DATA" },
    { 0x09009c, "FSCTL_GET_OBJECT_ID" },
    { 0x0900a4, "FSCTL_SET_REPARSE_POINT" },
    { 0x0900a8, "FSCTL_GET_REPARSE_POINT" },
    { 0x0900c0, "FSCTL_CREATE_OR_GET_OBJECT_ID" },
    { 0x0900c4, "FSCTL_SET_SPARSE" },
    { 0x0900d4, "FSCTL_SET_ENCRYPTION" },
    { 0x0900db, "FSCTL_ENCRYPTION_FSCTL_IO" },
    { 0x0900df, "FSCTL_WRITE_RAW_ENCRYPTED" },
    { 0x0900e3, "FSCTL_READ_RAW_ENCRYPTED" },
    { 0x0900f0, "FSCTL_EXTEND_VOLUME" },
    { 0x090244, "FSCTL_CSV_TUNNEL_REQUEST" },
    { 0x09027c, "FSCTL_GET_INTEGRITY_INFORMATION" },
    { 0x090284, "FSCTL_QUERY_FILE_REGIONS" },
    { 0x0902c8, "FSCTL_CSV_SYNC_TUNNEL_REQUEST" },
    { 0x090300, "FSCTL_QUERY_SHARED_VIRTUAL_DISK_SUPPORT" },
    { 0x090304, "FSCTL_SVHDX_SYNC_TUNNEL_REQUEST" },
    { 0x090308, "FSCTL_SVHDX_SET_INITIATOR_INFORMATION" },
    { 0x09030c, "FSCTL_SET_EXTERNAL_BACKING" },
    { 0x090310, "FSCTL_GET_EXTERNAL_BACKING" },
    { 0x090314, "FSCTL_DELETE_EXTERNAL_BACKING" },
    { 0x090318, "FSCTL_ENUM_EXTERNAL_BACKING" },
    { 0x09031f, "FSCTL_ENUM_OVERLAY" },
    { 0x090350, "FSCTL_STORAGE_QOS_CONTROL" },
    { 0x090364, "FSCTL_SVHDX_ASYNC_TUNNEL_REQUEST" },
    { 0x0940b3, "FSCTL_ENUM_USN_DATA" },
    { 0x0940b7, "FSCTL_SECURITY_ID_CHECK" },
    { 0x0940bb, "FSCTL_READ_USN_JOURNAL" },
    { 0x0940cf, "FSCTL_QUERY_ALLOCATED_RANGES" },
    { 0x0940e7, "FSCTL_CREATE_USN_JOURNAL" },
    { 0x0940eb, "FSCTL_READ_FILE_USN_DATA" },
    { 0x0940ef, "FSCTL_WRITE_USN_CLOSE_RECORD" },
    { 0x094264, "FSCTL_OFFLOAD_READ" },
    { 0x098098, "FSCTL_SET_OBJECT_ID" },
    { 0x0980a0, "FSCTL_DELETE_OBJECT_ID" },
    { 0x0980a4, "FSCTL_SET_REPARSE_POINT" },
    { 0x0980ac, "FSCTL_DELETE_REPARSE_POINT" },
    { 0x0980bc, "FSCTL_SET_OBJECT_ID_EXTENDED" },
    { 0x0980c8, "FSCTL_SET_ZERO_DATA" },
    { 0x0980d0, "FSCTL_ENABLE_UPGRADE" },
    { 0x098208, "FSCTL_FILE_LEVEL_TRIM" },
    { 0x098268, "FSCTL_OFFLOAD_WRITE" },
    { 0x09c040, "FSCTL_SET_COMPRESSION" },
    { 0x09c280, "FSCTL_SET_INTEGRITY_INFORMATION" },
    { 0x110018, "FSCTL_PIPE_WAIT" },
    { 0x11400c, "FSCTL_PIPE_PEEK" },
    { 0x11c017, "FSCTL_PIPE_TRANSCEIVE" },
    { 0x140078, "FSCTL_SRV_REQUEST_RESUME_KEY" },
    { 0x1401d4, "FSCTL_LMR_REQUEST_RESILIENCY" },
    { 0x1401fc, "FSCTL_QUERY_NETWORK_INTERFACE_INFO" },
    { 0x140200, "FSCTL_VALIDATE_NEGOTIATE_INFO_224" },
    { 0x140204, "FSCTL_VALIDATE_NEGOTIATE_INFO" },
    { 0x144064, "FSCTL_SRV_ENUMERATE_SNAPSHOTS" },
    { 0x1440f2, "FSCTL_SRV_COPYCHUNK" },
    { 0x1441bb, "FSCTL_SRV_READ_HASH" },
    { 0x1480f2, "FSCTL_SRV_COPYCHUNK_WRITE" },
};

const struct nidsd_smb_names nidsd_smb_functions = { functions, NIDSD_COUNT_OF(functions) };

static const struct nidsd_smb_code dos_errors[] = {
    { 0x00, "DOS_SUCCESS" },
    { 0x01, "DOS_BAD_FUNC" },
    { 0x02, "DOS_BAD_FILE" },
    { 0x03, "DOS_BAD_PATH" },
    { 0x04, "DOS_TOO_MANY_OPEN_FILES" },
    { 0x05, "DOS_ACCESS_DENIED" },
};

const struct nidsd_smb_names nidsd_smb_dos_errors = { dos_errors, NIDSD_COUNT_OF(dos_errors) };

static const struct nidsd_smb_code server_errors[] = {
    { 0x01, "SRV_ERROR" },  { 0x02, "SRV_BADPW" },  { 0x03, "SRV_BADTYPE" },
    { 0x04, "SRV_ACCESS" }, { 0x5b, "SRV_BADUID" },
};

const struct nidsd_smb_names nidsd_smb_server_errors = { server_errors,
                                                         NIDSD_COUNT_OF(server_errors) };

struct nidsd_slice nidsd_smb_name(const struct nidsd_smb_names *names, uint32_t value,
                                  char digits[NIDSD_DECIMAL_SIZE])
{
    size_t low = 0;
    size_t high = names->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (names->codes[middle].value == value)
            return nidsd_slice_text(names->codes[middle].name);
        if (names->codes[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return nidsd_slice_of(digits, nidsd_text_decimal(digits, value) - digits);
}
