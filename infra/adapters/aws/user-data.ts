import type { UserData } from '../../../core/model/user-data.ts';

/** A launch template's data or a launch configuration, from AWS or from a snapshot. */
export interface HasUserData {
  UserData?: string;
  UserDataFacts?: UserData;
}

/** The parsers are loaded only here. A template is read once, so most passes and cold starts do without them. */
export async function userDataOf({ UserData, UserDataFacts }: HasUserData): Promise<UserData | undefined> {
  if (!UserData) return UserDataFacts;
  const { readUserData } = await import('../user-data/read.ts');
  return readUserData(UserData);
}
