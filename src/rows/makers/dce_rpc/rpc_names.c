/* Each list names the specification that it is from. */
#include "rows/makers/dce_rpc/rpc_names.h"

#include <stdlib.h>

/* clang-format off */
/* C706 */
static const char *const epmapper[] = {
    "ept_insert", "ept_delete", "ept_lookup", "ept_map", "ept_lookup_handle_free", "ept_inq_object",
    "ept_mgmt_delete",
};

/* C706 */
static const char *const mgmt[] = {
    "inq_if_ids", "inq_stats", "is_server_listening", "stop_server_listening", "inq_princ_name",
};

/* MS-LSAD, MS-LSAT */
static const char *const lsarpc[] = {
    "LsarClose", "LsarDelete", "LsarEnumeratePrivileges", "LsarQuerySecurityObject",
    "LsarSetSecurityObject", "LsarChangePassword", "LsarOpenPolicy", "LsarQueryInformationPolicy",
    "LsarSetInformationPolicy", "LsarClearAuditLog", [10] = "LsarCreateAccount",
    "LsarEnumerateAccounts", "LsarCreateTrustedDomain", "LsarEnumerateTrustedDomains",
    "LsarLookupNames", "LsarLookupSids", "LsarCreateSecret", "LsarOpenAccount",
    "LsarEnumeratePrivilegesAccount", "LsarAddPrivilegesToAccount",
    [20] = "LsarRemovePrivilegesFromAccount", [23] = "LsarGetSystemAccessAccount",
    "LsarSetSystemAccessAccount", "LsarOpenTrustedDomain", "LsarQueryInfoTrustedDomain",
    "LsarSetInformationTrustedDomain", "LsarOpenSecret", "LsarSetSecret", [30] = "LsarQuerySecret",
    "LsarLookupPrivilegeValue", "LsarLookupPrivilegeName", "LsarLookupPrivilegeDisplayName",
    "LsarDeleteObject", "LsarEnumerateAccountsWithUserRight", "LsarEnumerateAccountRights",
    "LsarAddAccountRights", "LsarRemoveAccountRights", "LsarQueryTrustedDomainInfo",
    [40] = "LsarSetTrustedDomainInfo", "LsarDeleteTrustedDomain", "LsarStorePrivateData",
    "LsarRetrievePrivateData", "LsarOpenPolicy2", "LsarGetUserName", "LsarQueryInformationPolicy2",
    "LsarSetInformationPolicy2", "LsarQueryTrustedDomainInfoByName",
    "LsarSetTrustedDomainInfoByName", [50] = "LsarEnumerateTrustedDomainsEx",
    "LsarCreateTrustedDomainEx", [53] = "LsarQueryDomainInformationPolicy",
    "LsarSetDomainInformationPolicy", "LsarOpenTrustedDomainByName", [57] = "LsarLookupSids2",
    "LsarLookupNames2", "LsarCreateTrustedDomainEx2", [68] = "LsarLookupNames3",
    [73] = "LsarQueryForestTrustInformation", "LsarSetForestTrustInformation",
    [76] = "LsarLookupSids3", "LsarLookupNames4",
};

/* MS-SAMR */
static const char *const samr[] = {
    "SamrConnect", "SamrCloseHandle", "SamrSetSecurityObject", "SamrQuerySecurityObject",
    [5] = "SamrLookupDomainInSamServer", "SamrEnumerateDomainsInSamServer", "SamrOpenDomain",
    "SamrQueryInformationDomain", "SamrSetInformationDomain", [10] = "SamrCreateGroupInDomain",
    "SamrEnumerateGroupsInDomain", "SamrCreateUserInDomain", "SamrEnumerateUsersInDomain",
    "SamrCreateAliasInDomain", "SamrEnumerateAliasesInDomain", "SamrGetAliasMembership",
    "SamrLookupNamesInDomain", "SamrLookupIdsInDomain", "SamrOpenGroup",
    [20] = "SamrQueryInformationGroup", "SamrSetInformationGroup", "SamrAddMemberToGroup",
    "SamrDeleteGroup", "SamrRemoveMemberFromGroup", "SamrGetMembersInGroup",
    "SamrSetMemberAttributesOfGroup", "SamrOpenAlias", "SamrQueryInformationAlias",
    "SamrSetInformationAlias", [30] = "SamrDeleteAlias", "SamrAddMemberToAlias",
    "SamrRemoveMemberFromAlias", "SamrGetMembersInAlias", "SamrOpenUser", "SamrDeleteUser",
    "SamrQueryInformationUser", "SamrSetInformationUser", "SamrChangePasswordUser",
    "SamrGetGroupsForUser", [40] = "SamrQueryDisplayInformation", "SamrGetDisplayEnumerationIndex",
    [44] = "SamrGetUserDomainPasswordInformation", "SamrRemoveMemberFromForeignDomain",
    "SamrQueryInformationDomain2", "SamrQueryInformationUser2", "SamrQueryDisplayInformation2",
    "SamrGetDisplayEnumerationIndex2", [50] = "SamrCreateUser2InDomain",
    "SamrQueryDisplayInformation3", "SamrAddMultipleMembersToAlias",
    "SamrRemoveMultipleMembersFromAlias", "SamrOemChangePasswordUser2",
    "SamrUnicodeChangePasswordUser2", "SamrGetDomainPasswordInformation", "SamrConnect2",
    "SamrSetInformationUser2", [62] = "SamrConnect4", [64] = "SamrConnect5", "SamrRidToSid",
    "SamrSetDSRMPassword", "SamrValidatePassword", [73] = "SamrUnicodeChangePasswordUser4",
};

/* MS-NRPC */
static const char *const netlogon[] = {
    "NetrLogonUasLogon", "NetrLogonUasLogoff", "NetrLogonSamLogon", "NetrLogonSamLogoff",
    "NetrServerReqChallenge", "NetrServerAuthenticate", "NetrServerPasswordSet",
    "NetrDatabaseDeltas", "NetrDatabaseSync", "NetrAccountDeltas", [10] = "NetrAccountSync",
    "NetrGetDCName", "NetrLogonControl", "NetrGetAnyDCName", "NetrLogonControl2",
    "NetrServerAuthenticate2", "NetrDatabaseSync2", "NetrDatabaseRedo", "NetrLogonControl2Ex",
    "NetrEnumerateTrustedDomains", [20] = "DsrGetDcName", "NetrLogonGetCapabilities",
    "NetrLogonSetServiceBits", "NetrLogonGetTrustRid", "NetrLogonComputeServerDigest",
    "NetrLogonComputeClientDigest", "NetrServerAuthenticate3", "DsrGetDcNameEx", "DsrGetSiteName",
    "NetrLogonGetDomainInfo", [30] = "NetrServerPasswordSet2", "NetrServerPasswordGet",
    "NetrLogonSendToSam", "DsrAddressToSiteNamesW", "DsrGetDcNameEx2",
    "NetrLogonGetTimeServiceParentDomain", "NetrEnumerateTrustedDomainsEx",
    "DsrAddressToSiteNamesExW", "DsrGetDcSiteCoverageW", "NetrLogonSamLogonEx",
    [40] = "DsrEnumerateDomainTrusts", "DsrDeregisterDnsHostRecords", "NetrServerTrustPasswordsGet",
    "DsrGetForestTrustInformation", "NetrGetForestTrustInformation", "NetrLogonSamLogonWithFlags",
    "NetrServerGetTrustInfo", [48] = "DsrUpdateReadOnlyServerDnsRecords",
    "NetrChainSetClientAttributes",
};

/* MS-SRVS */
static const char *const srvsvc[] = {
    [8] = "NetrConnectionEnum", "NetrFileEnum", [10] = "NetrFileGetInfo", "NetrFileClose",
    "NetrSessionEnum", "NetrSessionDel", "NetrShareAdd", "NetrShareEnum", "NetrShareGetInfo",
    "NetrShareSetInfo", "NetrShareDel", "NetrShareDelSticky", [20] = "NetrShareCheck",
    "NetrServerGetInfo", "NetrServerSetInfo", "NetrServerDiskEnum", "NetrServerStatisticsGet",
    "NetrServerTransportAdd", "NetrServerTransportEnum", "NetrServerTransportDel", "NetrRemoteTOD",
    [30] = "NetprPathType", "NetprPathCanonicalize", "NetprPathCompare", "NetprNameValidate",
    "NetprNameCanonicalize", "NetprNameCompare", "NetrShareEnumSticky", "NetrShareDelStart",
    "NetrShareDelCommit", "NetrpGetFileSecurity", [40] = "NetrpSetFileSecurity",
    "NetrServerTransportAddEx", [43] = "NetrDfsGetVersion", "NetrDfsCreateLocalPartition",
    "NetrDfsDeleteLocalPartition", "NetrDfsSetLocalVolumeState", [48] = "NetrDfsCreateExitPoint",
    "NetrDfsDeleteExitPoint", [50] = "NetrDfsModifyPrefix", "NetrDfsFixLocalVolume",
    "NetrDfsManagerReportSiteInfo", "NetrServerTransportDelEx", "NetrServerAliasAdd",
    "NetrServerAliasEnum", "NetrServerAliasDel", "NetrShareDelEx",
};

/* MS-WKST */
static const char *const wkssvc[] = {
    "NetrWkstaGetInfo", "NetrWkstaSetInfo", "NetrWkstaUserEnum", [5] = "NetrWkstaTransportEnum",
    "NetrWkstaTransportAdd", "NetrWkstaTransportDel", "NetrUseAdd", "NetrUseGetInfo",
    [10] = "NetrUseDel", "NetrUseEnum", [13] = "NetrWorkstationStatisticsGet",
    [20] = "NetrGetJoinInformation", [22] = "NetrJoinDomain2", "NetrUnjoinDomain2",
    "NetrRenameMachineInDomain2", "NetrValidateName2", "NetrGetJoinableOUs2",
    "NetrAddAlternateComputerName", "NetrRemoveAlternateComputerName", "NetrSetPrimaryComputerName",
    [30] = "NetrEnumerateComputerNames",
};

/* MS-SCMR */
static const char *const svcctl[] = {
    "CloseServiceHandle", "ControlService", "DeleteService", "LockServiceDatabase",
    "QueryServiceObjectSecurity", "SetServiceObjectSecurity", "QueryServiceStatus",
    "SetServiceStatus", "UnlockServiceDatabase", "NotifyBootConfigStatus",
    [11] = "ChangeServiceConfigW", "CreateServiceW", "EnumDependentServicesW",
    "EnumServicesStatusW", "OpenSCManagerW", "OpenServiceW", "QueryServiceConfigW",
    "QueryServiceLockStatusW", "StartServiceW", [20] = "GetServiceDisplayNameW",
    "GetServiceKeyNameW", [23] = "ChangeServiceConfigA", "CreateServiceA", "EnumDependentServicesA",
    "EnumServicesStatusA", "OpenSCManagerA", "OpenServiceA", "QueryServiceConfigA",
    [30] = "QueryServiceLockStatusA", "StartServiceA", "GetServiceDisplayNameA",
    "GetServiceKeyNameA", [35] = "EnumServiceGroupW", "ChangeServiceConfig2A",
    "ChangeServiceConfig2W", "QueryServiceConfig2A", "QueryServiceConfig2W",
    [40] = "QueryServiceStatusEx", "EnumServicesStatusExA", "EnumServicesStatusExW",
    [44] = "CreateServiceWOW64A", "CreateServiceWOW64W", [47] = "NotifyServiceStatusChange",
    "GetNotifyResults", "CloseNotifyHandle", [50] = "ControlServiceExA", "ControlServiceExW",
    [56] = "QueryServiceConfigEx", [60] = "CreateWowService", [64] = "OpenSCManager2",
};

/* MS-RRP */
static const char *const winreg[] = {
    "OpenClassesRoot", "OpenCurrentUser", "OpenLocalMachine", "OpenPerformanceData", "OpenUsers",
    "BaseRegCloseKey", "BaseRegCreateKey", "BaseRegDeleteKey", "BaseRegDeleteValue",
    "BaseRegEnumKey", [10] = "BaseRegEnumValue", "BaseRegFlushKey", "BaseRegGetKeySecurity",
    "BaseRegLoadKey", [15] = "BaseRegOpenKey", "BaseRegQueryInfoKey", "BaseRegQueryValue",
    "BaseRegReplaceKey", "BaseRegRestoreKey", [20] = "BaseRegSaveKey", "BaseRegSetKeySecurity",
    "BaseRegSetValue", "BaseRegUnLoadKey", "BaseInitiateSystemShutdown", "BaseAbortSystemShutdown",
    "BaseRegGetVersion", "OpenCurrentConfig", [29] = "BaseRegQueryMultipleValues",
    [30] = "BaseInitiateSystemShutdownEx", "BaseRegSaveKeyEx", "OpenPerformanceText",
    "OpenPerformanceNlsText", "BaseRegQueryMultipleValues2", "BaseRegDeleteKeyEx",
};

/* MS-RPRN */
static const char *const spoolss[] = {
    "RpcEnumPrinters", "RpcOpenPrinter", "RpcSetJob", "RpcGetJob", "RpcEnumJobs", "RpcAddPrinter",
    "RpcDeletePrinter", "RpcSetPrinter", "RpcGetPrinter", "RpcAddPrinterDriver",
    [10] = "RpcEnumPrinterDrivers", "RpcGetPrinterDriver", "RpcGetPrinterDriverDirectory",
    "RpcDeletePrinterDriver", "RpcAddPrintProcessor", "RpcEnumPrintProcessors",
    "RpcGetPrintProcessorDirectory", "RpcStartDocPrinter", "RpcStartPagePrinter", "RpcWritePrinter",
    [20] = "RpcEndPagePrinter", "RpcAbortPrinter", "RpcReadPrinter", "RpcEndDocPrinter",
    "RpcAddJob", "RpcScheduleJob", "RpcGetPrinterData", "RpcSetPrinterData",
    "RpcWaitForPrinterChange", "RpcClosePrinter", [30] = "RpcAddForm", "RpcDeleteForm",
    "RpcGetForm", "RpcSetForm", "RpcEnumForms", "RpcEnumPorts", "RpcEnumMonitors",
    [39] = "RpcDeletePort", [40] = "RpcCreatePrinterIC", "RpcPlayGdiScriptOnPrinterIC",
    "RpcDeletePrinterIC", [46] = "RpcAddMonitor", "RpcDeleteMonitor", "RpcDeletePrintProcessor",
    [51] = "RpcEnumPrintProcessorDatatypes", "RpcResetPrinter", "RpcGetPrinterDriver2",
    [56] = "RpcFindClosePrinterChangeNotification", [58] = "RpcReplyOpenPrinter",
    "RpcRouterReplyPrinter", [60] = "RpcReplyClosePrinter", "RpcAddPortEx",
    "RpcRemoteFindFirstPrinterChangeNotification",
    [65] = "RpcRemoteFindFirstPrinterChangeNotificationEx", "RpcRouterReplyPrinterEx",
    "RpcRouterRefreshPrinterChangeNotification", [69] = "RpcOpenPrinterEx",
    [70] = "RpcAddPrinterEx", "RpcSetPort", "RpcEnumPrinterData", "RpcDeletePrinterData",
    [77] = "RpcSetPrinterDataEx", "RpcGetPrinterDataEx", "RpcEnumPrinterDataEx",
    [80] = "RpcEnumPrinterKey", "RpcDeletePrinterDataEx", "RpcDeletePrinterKey",
    [84] = "RpcDeletePrinterDriverEx", "RpcAddPerMachineConnection",
    "RpcDeletePerMachineConnection", "RpcEnumPerMachineConnections", "RpcXcvData",
    "RpcAddPrinterDriverEx",
};

/* MS-DRSR */
static const char *const drsuapi[] = {
    "DRSBind", "DRSUnbind", "DRSReplicaSync", "DRSGetNCChanges", "DRSUpdateRefs", "DRSReplicaAdd",
    "DRSReplicaDel", "DRSReplicaModify", "DRSVerifyNames", "DRSGetMemberships",
    [10] = "DRSInterDomainMove", "DRSGetNT4ChangeLog", "DRSCrackNames", "DRSWriteSPN",
    "DRSRemoveDsServer", "DRSRemoveDsDomain", "DRSDomainControllerInfo", "DRSAddEntry",
    "DRSExecuteKCC", "DRSGetReplInfo", [20] = "DRSAddSidHistory", "DRSGetMemberships2",
    "DRSReplicaVerifyObjects", "DRSGetObjectExistence", "DRSQuerySitesByCost", "DRSInitDemotion",
    "DRSReplicaDemotion", "DRSFinishDemotion", "DRSAddCloneDC", "DRSWriteNgcKey",
    [30] = "DRSReadNgcKey",
};

/* MS-DSSP */
static const char *const dssetup[] = {
    "DsRolerGetPrimaryDomainInformation",
};

/* MS-TSCH */
static const char *const atsvc[] = {
    "NetrJobAdd", "NetrJobDel", "NetrJobEnum", "NetrJobGetInfo",
};

/* MS-TSCH */
static const char *const scheduler[] = {
    "SchRpcHighestVersion", "SchRpcRegisterTask", "SchRpcRetrieveTask", "SchRpcCreateFolder",
    "SchRpcSetSecurity", "SchRpcGetSecurity", "SchRpcEnumFolders", "SchRpcEnumTasks",
    "SchRpcEnumInstances", "SchRpcGetInstanceInfo", [10] = "SchRpcStopInstance", "SchRpcStop",
    "SchRpcRun", "SchRpcDelete", "SchRpcRename", "SchRpcScheduledRuntimes", "SchRpcGetLastRunInfo",
    "SchRpcGetTaskInfo", "SchRpcGetNumberOfMissedRuns", "SchRpcEnableTask",
};

/* MS-EVEN */
static const char *const eventlog[] = {
    "ElfrClearELFW", "ElfrBackupELFW", "ElfrCloseEL", "ElfrDeregisterEventSource",
    "ElfrNumberOfRecords", "ElfrOldestRecord", "ElfrChangeNotify", "ElfrOpenELW",
    "ElfrRegisterEventSourceW", "ElfrOpenBELW", [10] = "ElfrReadELW", "ElfrReportEventW",
    "ElfrClearELFA", "ElfrBackupELFA", "ElfrOpenELA", "ElfrRegisterEventSourceA", "ElfrOpenBELA",
    "ElfrReadELA", "ElfrReportEventA", [22] = "ElfrGetLogInformation",
    [24] = "ElfrReportEventAndSourceW", "ElfrReportEventExW", "ElfrReportEventExA",
};

/* MS-EVEN6 */
static const char *const event_service[] = {
    "EvtRpcRegisterRemoteSubscription", "EvtRpcRemoteSubscriptionNextAsync",
    "EvtRpcRemoteSubscriptionNext", "EvtRpcRemoteSubscriptionWaitAsync",
    "EvtRpcRegisterControllableOperation", "EvtRpcRegisterLogQuery", "EvtRpcClearLog",
    "EvtRpcExportLog", "EvtRpcLocalizeExportLog", "EvtRpcMessageRender",
    [10] = "EvtRpcMessageRenderDefault", "EvtRpcQueryNext", "EvtRpcQuerySeek", "EvtRpcClose",
    "EvtRpcCancel", "EvtRpcAssertConfig", "EvtRpcRetractConfig", "EvtRpcOpenLogHandle",
    "EvtRpcGetLogFileInfo", "EvtRpcGetChannelList", [20] = "EvtRpcGetChannelConfig",
    "EvtRpcPutChannelConfig",
};

/* MS-RSP */
static const char *const shutdown_service[] = {
    "BaseInitiateShutdown", "BaseAbortShutdown", "BaseInitiateShutdownEx",
};

/* MS-EFSR */
static const char *const efsrpc[] = {
    "EfsRpcOpenFileRaw", "EfsRpcReadFileRaw", "EfsRpcWriteFileRaw", "EfsRpcCloseRaw",
    "EfsRpcEncryptFileSrv", "EfsRpcDecryptFileSrv", "EfsRpcQueryUsersOnFile",
    "EfsRpcQueryRecoveryAgents", "EfsRpcRemoveUsersFromFile", "EfsRpcAddUsersToFile",
    [11] = "EfsRpcNotSupported", "EfsRpcFileKeyInfo", "EfsRpcDuplicateEncryptionInfoFile",
    [15] = "EfsRpcAddUsersToFileEx", "EfsRpcFileKeyInfoEx", [18] = "EfsRpcGetEncryptedFileMetadata",
    "EfsRpcSetEncryptedFileMetadata", [20] = "EfsRpcFlushEfsCache", "EfsRpcEncryptFileExSrv",
};

/* MS-DFSNM */
static const char *const netdfs[] = {
    "NetrDfsManagerGetVersion", "NetrDfsAdd", "NetrDfsRemove", "NetrDfsSetInfo", "NetrDfsGetInfo",
    "NetrDfsEnum", "NetrDfsMove", [10] = "NetrDfsAddFtRoot", "NetrDfsRemoveFtRoot",
    "NetrDfsAddStdRoot", "NetrDfsRemoveStdRoot", "NetrDfsManagerInitialize",
    "NetrDfsAddStdRootForced", "NetrDfsGetDcAddress", "NetrDfsSetDcAddress", "NetrDfsFlushFtTable",
    "NetrDfsAdd2", [20] = "NetrDfsRemove2", "NetrDfsEnumEx", "NetrDfsSetInfo2",
    "NetrDfsAddRootTarget", "NetrDfsRemoveRootTarget", "NetrDfsGetSupportedNamespaceVersion",
};

/* MS-BKRP */
static const char *const backup_key[] = {
    "BackuprKey",
};

/* MS-ICPR */
static const char *const cert_passage[] = {
    "CertServerRequest",
};

/* MS-DNSP */
static const char *const dns_server[] = {
    "R_DnssrvOperation", "R_DnssrvQuery", "R_DnssrvComplexOperation", "R_DnssrvEnumRecords",
    "R_DnssrvUpdateRecord", "R_DnssrvOperation2", "R_DnssrvQuery2", "R_DnssrvComplexOperation2",
    "R_DnssrvEnumRecords2", "R_DnssrvUpdateRecord2",
};

/* MS-DCOM */
static const char *const object_exporter[] = {
    "ResolveOxid", "SimplePing", "ComplexPing", "ServerAlive", "ResolveOxid2", "ServerAlive2",
};

/* MS-DCOM */
static const char *const activation[] = {
    "RemoteActivation",
};

/* MS-DCOM */
static const char *const activator[] = {
    [3] = "RemoteGetClassObject", "RemoteCreateInstance",
};

/* MS-DCOM */
static const char *const rem_unknown[] = {
    [3] = "RemQueryInterface", "RemAddRef", "RemRelease", "RemQueryInterface2",
};

/* MS-OAUT */
static const char *const dispatch[] = {
    [3] = "GetTypeInfoCount", "GetTypeInfo", "GetIDsOfNames", "Invoke",
};

/* MS-WMI */
static const char *const wbem_login[] = {
    [3] = "EstablishPosition", "RequestChallenge", "WBEMLogin", "NTLMLogin",
};

/* MS-WMI */
static const char *const wbem_services[] = {
    [3] = "OpenNamespace", "CancelAsyncCall", "QueryObjectSink", "GetObject", "GetObjectAsync",
    "PutClass", "PutClassAsync", [10] = "DeleteClass", "DeleteClassAsync", "CreateClassEnum",
    "CreateClassEnumAsync", "PutInstance", "PutInstanceAsync", "DeleteInstance",
    "DeleteInstanceAsync", "CreateInstanceEnum", "CreateInstanceEnumAsync", [20] = "ExecQuery",
    "ExecQueryAsync", "ExecNotificationQuery", "ExecNotificationQueryAsync", "ExecMethod",
    "ExecMethodAsync",
};

/* MS-WMI */
static const char *const wbem_enumerator[] = {
    [3] = "Reset", "Next", "NextAsync", "Clone", "Skip",
};

#define OPERATIONS(list) list, NIDSD_COUNT_OF(list)
/* In the order of their UUIDs. */
static const struct nidsd_rpc_endpoint endpoints[] = {
    { "00000131-0000-0000-c000-000000000046", "IRemUnknown", OPERATIONS(rem_unknown) },
    { "00000143-0000-0000-c000-000000000046", "IRemUnknown2", OPERATIONS(rem_unknown) },
    { "000001a0-0000-0000-c000-000000000046", "IRemoteSCMActivator", OPERATIONS(activator) },
    { "00020400-0000-0000-c000-000000000046", "IDispatch", OPERATIONS(dispatch) },
    { "027947e1-d731-11ce-a357-000000000001", "IEnumWbemClassObject", OPERATIONS(wbem_enumerator) },
    { "12345678-1234-abcd-ef00-0123456789ab", "spoolss", OPERATIONS(spoolss) },
    { "12345678-1234-abcd-ef00-01234567cffb", "netlogon", OPERATIONS(netlogon) },
    { "12345778-1234-abcd-ef00-0123456789ab", "lsarpc", OPERATIONS(lsarpc) },
    { "12345778-1234-abcd-ef00-0123456789ac", "samr", OPERATIONS(samr) },
    { "1ff70682-0a51-30e8-076d-740be8cee98b", "atsvc", OPERATIONS(atsvc) },
    { "338cd001-2244-31f1-aaaa-900038001003", "winreg", OPERATIONS(winreg) },
    { "367abb81-9844-35f1-ad32-98f038001003", "svcctl", OPERATIONS(svcctl) },
    { "3919286a-b10c-11d0-9ba8-00c04fd92ef5", "dssetup", OPERATIONS(dssetup) },
    { "3dde7c30-165d-11d1-ab8f-00805f14db40", "BackupKey", OPERATIONS(backup_key) },
    { "4b324fc8-1670-01d3-1278-5a47bf6ee188", "srvsvc", OPERATIONS(srvsvc) },
    { "4d9f4ab8-7d1c-11cf-861e-0020af6e7c57", "IActivation", OPERATIONS(activation) },
    { "4fc742e0-4a10-11cf-8273-00aa004ae673", "netdfs", OPERATIONS(netdfs) },
    { "50abc2a4-574d-40b3-9d66-ee4fd5fba076", "DnsServer", OPERATIONS(dns_server) },
    { "6bffd098-a112-3610-9833-46c3f87e345a", "wkssvc", OPERATIONS(wkssvc) },
    { "82273fdc-e32a-18c3-3f78-827929dc23ea", "eventlog", OPERATIONS(eventlog) },
    { "86d35949-83c9-4044-b424-db363231fd0c", "ITaskSchedulerService", OPERATIONS(scheduler) },
    { "894de0c0-0d55-11d3-a322-00c04fa321a1", "InitShutdown", OPERATIONS(shutdown_service) },
    { "91ae6020-9e3c-11cf-8d7c-00aa00c091be", "ICertPassage", OPERATIONS(cert_passage) },
    { "9556dc99-828c-11cf-a37e-00aa003240c7", "IWbemServices", OPERATIONS(wbem_services) },
    { "99fcfec4-5260-101b-bbcb-00aa0021347a", "IObjectExporter", OPERATIONS(object_exporter) },
    { "afa8bd80-7d8a-11c9-bef4-08002b102989", "mgmt", OPERATIONS(mgmt) },
    { "c681d488-d850-11d0-8c52-00c04fd90f7e", "efsrpc", OPERATIONS(efsrpc) },
    { "df1941c5-fe89-4e79-bf10-463657acf44d", "efsrpc", OPERATIONS(efsrpc) },
    { "e1af8308-5d1f-11c9-91a4-08002b14a0fa", "epmapper", OPERATIONS(epmapper) },
    { "e3514235-4b06-11d1-ab04-00c04fc2dcd2", "drsuapi", OPERATIONS(drsuapi) },
    { "f309ad18-d86a-11d0-a075-00c04fb68820", "IWbemLevel1Login", OPERATIONS(wbem_login) },
    { "f6beaff7-1e19-4fbb-9f8f-b89e2018337c", "IEventService", OPERATIONS(event_service) },
};
#undef OPERATIONS
/* clang-format on */

static int compare(const void *uuid, const void *endpoint)
{
    return memcmp(uuid, ((const struct nidsd_rpc_endpoint *)endpoint)->uuid,
                  NIDSD_DCERPC_UUID_LENGTH);
}

const struct nidsd_rpc_endpoint *nidsd_rpc_endpoint_find(const char *uuid)
{
    return bsearch(uuid, endpoints, NIDSD_COUNT_OF(endpoints), sizeof(endpoints[0]), compare);
}
