; Installs for one user, with no administrator. packaging/windows defines VERSION, TREE (the files),
; REMOVALS (a Delete or RMDir for each of them), ICON and OUTPUT.
Unicode true
Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "fringeview"
OutFile "${OUTPUT}"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\fringeview"
!define APP_PATH "Software\Microsoft\Windows\CurrentVersion\App Paths\fringeview.exe"
!define CHOICES "Software\Microsoft\Windows\CurrentVersion\Explorer\FileExts"
!define CLASSES "Software\Classes"
!define KIND "fringeview.recording"

InstallDir "$LOCALAPPDATA\Programs\fringeview"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!include LogicLib.nsh
!include MUI2.nsh
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\fringeview.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro for_each_ending do
    !insertmacro ${do} .oct
    !insertmacro ${do} .raw
    !insertmacro ${do} .bin
    !insertmacro ${do} .npy
    !insertmacro ${do} .mat
    !insertmacro ${do} .h5
    !insertmacro ${do} .hdf5
    !insertmacro ${do} .tif
    !insertmacro ${do} .tiff
!macroend

; Puts fringeview under "Open with", and leaves what a double click opens.
!macro offer ending
    WriteRegStr HKCU "${CLASSES}\${ending}\OpenWithProgids" "${KIND}" ""
!macroend

; A key goes only if no other program has a value in it.
!macro withdraw ending
    ReadRegStr $0 HKCU "${CLASSES}\${ending}" ""
    ${If} $0 == "${KIND}"
        DeleteRegValue HKCU "${CLASSES}\${ending}" ""
    ${EndIf}
    DeleteRegValue HKCU "${CLASSES}\${ending}\OpenWithProgids" "${KIND}"
    DeleteRegKey /ifempty HKCU "${CLASSES}\${ending}\OpenWithProgids"
    DeleteRegKey /ifempty HKCU "${CLASSES}\${ending}"
!macroend

!macro tell_explorer
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section
    ; An earlier version goes first, so that none of its files stay.
    ReadRegStr $1 HKCU "${ENTRY}" InstallLocation
    ${If} $1 != ""
    ${AndIf} ${FileExists} "$1\uninstall.exe"
        ExecWait '"$1\uninstall.exe" /S _?=$1' $0
        ${If} $0 != 0
            MessageBox MB_ICONSTOP "fringeview is running. Close it, and try again." /SD IDOK
            Abort
        ${EndIf}
        Delete "$1\uninstall.exe"
        RMDir "$1"
    ${EndIf}

    SetOutPath "$INSTDIR"
    File /r "${TREE}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    WriteRegStr HKCU "${ENTRY}" DisplayName "fringeview"
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\fringeview.exe"
    WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
    WriteRegStr HKCU "${APP_PATH}" "" "$INSTDIR\fringeview.exe"

    ; The shortcuts start in this folder, so that what is saved does not land among the program's files.
    StrCpy $OUTDIR "$DOCUMENTS"
    CreateShortcut "$SMPROGRAMS\fringeview.lnk" "$INSTDIR\fringeview.exe"
    CreateShortcut "$SMPROGRAMS\fringeview prompt.lnk" "$SYSDIR\cmd.exe" \
        '/k set "PATH=$INSTDIR;%PATH%"'

    WriteRegStr HKCU "${CLASSES}\${KIND}" "" "OCT recording"
    WriteRegStr HKCU "${CLASSES}\${KIND}\DefaultIcon" "" "$INSTDIR\fringeview.exe,0"
    WriteRegStr HKCU "${CLASSES}\${KIND}\shell\open\command" "" '"$INSTDIR\fringeview.exe" "%1"'
    !insertmacro for_each_ending offer

    ; Only .oct is taken, and only if nothing has it. The other endings mean other things too.
    ReadRegStr $0 HKLM "${CLASSES}\.oct" ""
    ReadRegStr $1 HKCU "${CLASSES}\.oct" ""
    ReadRegStr $2 HKCU "${CHOICES}\.oct\UserChoice" ProgId
    ${If} "$0$1$2" == ""
        WriteRegStr HKCU "${CLASSES}\.oct" "" "${KIND}"
    ${EndIf}
    !insertmacro tell_explorer

    ${IfNot} ${FileExists} "$INSTDIR\vcruntime140_1.dll"
    ${AndIfNot} ${FileExists} "$SYSDIR\vcruntime140_1.dll"
        MessageBox MB_ICONEXCLAMATION "fringeview will not start without Microsoft's Visual C++ \
            runtime, which this machine lacks. Install it by:$\n$\n\
            winget install Microsoft.VCRedist.2015+.x64" /SD IDOK
    ${EndIf}
SectionEnd

; It deletes what was installed, by name. Whatever else is in the folder stays.
Section Uninstall
    Delete "$INSTDIR\fringeview.exe"
    ${If} ${FileExists} "$INSTDIR\fringeview.exe"
        MessageBox MB_ICONSTOP "fringeview is running. Close it, and try again." /SD IDOK
        Abort
    ${EndIf}
    !include "${REMOVALS}"
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\fringeview.lnk"
    Delete "$SMPROGRAMS\fringeview prompt.lnk"
    !insertmacro for_each_ending withdraw
    DeleteRegKey HKCU "${CLASSES}\${KIND}"
    DeleteRegKey HKCU "${APP_PATH}"
    DeleteRegKey HKCU "${ENTRY}"
    !insertmacro tell_explorer
SectionEnd
