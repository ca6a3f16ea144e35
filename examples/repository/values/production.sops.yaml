# This has the form of a file of sops. No key decrypts it.
password: ENC[AES256_GCM,data:b2xk,iv:ZXhhbXBsZQ==,tag:ZXhhbXBsZQ==,type:str]
sops:
  mac: ENC[AES256_GCM,data:ZXhhbXBsZQ==,iv:ZXhhbXBsZQ==,tag:ZXhhbXBsZQ==,type:str]
  version: 3.9.0
